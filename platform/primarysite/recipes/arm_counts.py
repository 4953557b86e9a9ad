"""Mutations and copy-number changes counted by chromosome arm, then XGBoost: at once, or group by group."""

from collections.abc import Mapping, Sequence

import pandas as pd
import pyarrow as pa
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from primarysite.features.arm_counts import CHECKS, Resolution, arm_counts
from primarysite.learning.log_counts import LogCounts
from primarysite.learning.trees import BoostedTrees
from primarysite.learning.two_phase import TwoPhase
from primarysite.measurements import Progress, Sample, Source
from primarysite.recipes.arm_counts_parts import analyses, inputs
from primarysite.recipes.arm_counts_parts.bare_trees import TREES, BareTrees
from primarysite.recipes.contract import Call
from primarysite.recipes.outlines.arm_counts import KINDS, Settings
from primarysite.recipes.paper import Fitted, Method, classifier_or, columns_of

lacks = inputs.lacks
FEATURES_VERSION = 1

# The paper places the first six and the first nine, and LGG, SKCM and GBM among the rest.
_GROUPS = {
    "endocrine-related": "BRCA UCEC PRAD THCA OV CESC ACC PCPG TGCT UCS",
    "other carcinomas": "COADREAD LUAD HNSC LUSC STAD BLCA LIHC KIRC KIRP COAD READ ESCA PAAD KICH CHOL",
}
GROUP_OF = {name: group for group, names in _GROUPS.items() for name in names.split()}


def features(
    samples: Sequence[Sample], source: Source, progress: Progress, *, resolution: Resolution = "arm"
) -> pa.Table:
    counts = arm_counts(samples, source, progress, resolution)
    return pa.table({name: column.to_numpy() for name, column in counts.items()})


def estimator(settings: Settings) -> Pipeline:
    boosting = {"rounds", "max_depth", "learning_rate", "subsample", "colsample_bytree", "balanced"}
    trees = BoostedTrees(**settings.model_dump(include=boosting), random_state=settings.seed)
    classifier = classifier_or(trees, settings)
    scaling = [] if classifier is trees else [LogCounts(), StandardScaler()]
    if settings.groups != "none":
        at_random = settings.groups == "random"
        classifier = TwoPhase(classifier, GROUP_OF, "other tumours", at_random, settings.seed)
    return make_pipeline(*scaling, classifier)


def _frame(features: pa.Table, columns: Sequence[str] | None) -> pd.DataFrame:
    return columns_of(features.drop_columns(list(CHECKS)), columns)


def _review(
    model: Fitted, samples: Sequence[Sample], features: pa.Table, counts: pd.DataFrame, calls: list[Call]
) -> list[Call]:
    return inputs.reviewed(calls, samples, features, model.notes["territories"])


METHOD = Method(
    estimator,
    KINDS,
    frame=_frame,
    markers=analyses.importances,
    analyses={
        "mean_profiles": analyses.mean_profiles,
        "accuracy_by_class_size": analyses.accuracy_by_class_size,
        "phases": analyses.phases,
    },
    remember=lambda train: {"territories": sorted(set(map(inputs.territory, train.samples)))},
    review=_review,
)
fit = METHOD.fit


def load(files: Mapping[str, bytes], classes: list[str]) -> BareTrees | Fitted:
    return BareTrees(files, classes) if TREES in files else METHOD.load(files, classes)
