"""The Cancer Hierarchy Classification Tool: a forest picks a group of related cancers, another the type."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd
from sklearn.pipeline import Pipeline, make_pipeline

from primarysite.features.values import Profiles
from primarysite.learning.boruta import Boruta
from primarysite.learning.forest import VotingForest
from primarysite.learning.groups import SubtypeGroups
from primarysite.learning.screens import ProbeFilter, TukeyScreen
from primarysite.learning.tiers import TwoTiers
from primarysite.measurements import Sample
from primarysite.recipes import hierarchy_analyses as analyses
from primarysite.recipes import profiles
from primarysite.recipes.contract import Call, Evidence
from primarysite.recipes.fitted import Fitted
from primarysite.recipes.outlines.hierarchy import KINDS, Settings
from primarysite.recipes.paper import Method

features, lacks = profiles.features, profiles.lacks
FEATURES_VERSION = 1

# The paper's beta difference of 0.2 is relaxed to 0.15, and then to 0.1.
_RELAXATIONS = (1, 0.75, 0.5)


def estimator(settings: Settings) -> Pipeline:
    is_beta = settings.kind == "methylation"
    difference = settings.beta_difference if is_beta else settings.log2_fold_change
    groups = 1 if settings.classifier == "flat" else settings.groups or None
    boruta = Boruta(settings.boruta_rounds, samples=settings.boruta_samples, random_state=settings.seed)
    return make_pipeline(
        ProbeFilter(settings.most_missing, sex_chromosomes=settings.sex_chromosomes or not is_beta),
        *profiles.scale(settings),
        TwoTiers(
            SubtypeGroups(groups, settings.variable_share),
            TukeyScreen(
                settings.anova_alpha,
                settings.tukey_alpha,
                [difference * share for share in _RELAXATIONS],
                settings.fewest_markers,
            ),
            boruta if settings.boruta_rounds else None,
            VotingForest(settings.trees, "balanced" if settings.balanced else None, settings.seed),
        ),
    )


def _review(
    model: Fitted, samples: Sequence[Sample], features: Profiles, values: pd.DataFrame, calls: list[Call]
) -> list[Call]:
    """Adds the first tier's answer, which holds for a type that the model never saw, and the best paths."""
    *scaling, tiers = model.steps
    members = tiers.members()
    if len(members) > 1:
        X = scaling[0].transform(values.to_numpy()) if scaling else values.to_numpy()
        of_groups, within = tiers.tiers(X)
        found = zip(calls, of_groups.argmax(axis=1), tiers.paths(of_groups, within), strict=True)
        calls = [
            _explained(call, {"Group": members[group], "Best paths": paths}) for call, group, paths in found
        ]
    return profiles.review(model, samples, features, values, calls)


def _explained(call: Call, candidates: Mapping[str, Sequence[str]]) -> Call:
    """Each list's weight is the log odds of its types together. What a prior rules out is not named."""
    evidence = []
    for title, types in candidates.items():
        if possible := {name: p for name in types if (p := call.probabilities[name])}:
            p = min(max(sum(possible.values()), 1e-3), 1 - 1e-3)
            evidence.append(
                Evidence(call.inputs[0], f"{title}: {', '.join(possible)}", math.log(p / (1 - p)))
            )
    return replace(call, evidence=evidence)


METHOD = Method(
    estimator,
    KINDS,
    frame=profiles.frame,
    markers=analyses.markers,
    analyses={
        "groups": analyses.groups,
        "silhouette": analyses.silhouette,
        "nodes": analyses.nodes,
        "paths": analyses.paths,
    },
    slow_analyses={"unseen_types": analyses.unseen_types, "lacking_features": analyses.lacking_features},
    remember=profiles.remember,
    review=_review,
    per_sample={"histology": lambda sample: sample.histology or ""},
)
fit, load = METHOD.fit, METHOD.load
