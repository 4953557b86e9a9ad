"""The Cancer Hierarchy Classification Tool: a forest picks a group of related cancers, another the type."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import pandas as pd
from pydantic import Field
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
from primarysite.recipes.paper import Fitted, Method

KINDS, features, lacks = profiles.KINDS, profiles.features, profiles.lacks
FEATURES_VERSION = 1
CACHED = False
COMPARATORS = ("flat",)
GRID = {"trees": [50, 100, 200, 400]}
TUNED_BY = "accuracy"

# The paper's beta difference of 0.2 is relaxed to 0.15, and then to 0.1.
_RELAXATIONS = (1, 0.75, 0.5)


class Settings(profiles.ProfileSettings):
    classifier: Literal["two-tiers", "flat"] = "two-tiers"
    test_fraction: float = Field(default=0.2, ge=0, le=0.9)
    most_missing: float = Field(default=0, ge=0, lt=1)
    sex_chromosomes: bool = False
    variable_share: float = Field(default=0.01, gt=0, le=1)
    groups: int = Field(default=0, ge=0)
    """With 0 the silhouette chooses."""
    anova_alpha: float = Field(default=0.5, gt=0, le=1)
    tukey_alpha: float = Field(default=0.01, ge=1e-6, lt=1)
    beta_difference: float = Field(default=0.2, gt=0, lt=1)
    log2_fold_change: float = Field(default=1, gt=0)
    fewest_markers: int = Field(default=50, ge=1)
    boruta_rounds: int = Field(default=12, ge=0, le=1000)
    boruta_samples: int = Field(default=500, ge=20)
    trees: int = Field(default=200, ge=1, le=5000)
    balanced: bool = False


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
