"""Mutations and copy-number changes counted by chromosome arm, then XGBoost: at once, or group by group."""

import json
from collections.abc import Mapping, Sequence

import pandas as pd
import pyarrow as pa
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from primarysite.features.arm_counts import CHECKS, NAMES, Resolution, arm_counts
from primarysite.learning.calibration import Calibration
from primarysite.learning.log_counts import LogCounts
from primarysite.learning.trees import BoostedTrees
from primarysite.learning.two_phase import TwoPhase
from primarysite.measurements import Progress, Sample, Source
from primarysite.recipes.arm_counts_parts import analyses, inputs
from primarysite.recipes.fitted import Fitted
from primarysite.recipes.outlines.arm_counts import KINDS, Settings
from primarysite.recipes.paper import Method, classifier_or, columns_of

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
    remember=inputs.remember,
    review=inputs.review,
)
fit = METHOD.fit


def load(files: Mapping[str, bytes], classes: list[str]) -> Fitted:
    if "trees.ubj" not in files:
        return METHOD.load(files, classes)
    # Release 0.1.0 stored XGBoost's trees alone.
    trees, state = BoostedTrees.from_bytes(files["trees.ubj"], classes), json.loads(files["state.json"])
    calibration, notes = Calibration(**state["calibration"]), {"territories": state["territories"]}
    return Fitted(METHOD, NAMES, [trees], calibration, list(KINDS), notes, least_probability=0)
