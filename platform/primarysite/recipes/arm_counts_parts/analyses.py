"""The paper's figures: importances, mean profiles, accuracy against class size, and each phase alone."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from primarysite.features.arm_counts import MUTATION_TYPES, SEGMENT_TYPES
from primarysite.learning.two_phase import TwoPhase
from primarysite.recipes.contract import FEWEST_IN_A_MEAN
from primarysite.recipes.study import Study


def importances(study: Study) -> pd.DataFrame | None:
    """None for a comparator that has none."""
    if not hasattr(model := study.pipeline[-1], "feature_importances_"):
        return None
    table = pd.DataFrame({"feature": study.pipeline.feature_names_in_, "score": model.feature_importances_})
    return table[table["score"] > 0].sort_values("score", ascending=False, kind="stable", ignore_index=True)


def mean_profiles(study: Study) -> pd.DataFrame | None:
    """A row for each type and region, then for each region over all types."""
    counts = study.train.X.astype(float)
    by_type = counts.groupby(study.train.y)
    shown = by_type.mean()[by_type.size() >= FEWEST_IN_A_MEAN]
    if shown.empty:
        return None
    means = pd.concat([shown, counts[np.isin(study.train.y, shown.index)].mean().to_frame("all types").T])
    means.columns = counts.columns.str.split("_", n=1, expand=True)
    table = pd.DataFrame(means.stack(0))[[*MUTATION_TYPES, *SEGMENT_TYPES]]
    return table.round(4).rename_axis(["cancer_type", "region"]).reset_index()


def accuracy_by_class_size(study: Study) -> pd.DataFrame | None:
    if not study.test.samples:
        return None
    right = pd.Series(study.pipeline.predict(study.test.X) == study.test.y).groupby(study.test.y)
    sizes = pd.Series(study.train.y).value_counts()
    table = pd.DataFrame({"training_samples": sizes, "test_samples": right.size(), "accuracy": right.mean()})
    table = table.dropna().astype({"training_samples": int, "test_samples": int})
    table.insert(1, "cancer_type", table.index)
    return table.sort_values("training_samples", kind="stable", ignore_index=True)


def phases(study: Study) -> pd.DataFrame | None:
    """The first phase alone; the second with the group known; and the two in turn, as the paper runs them."""
    if not isinstance(model := study.pipeline[-1], TwoPhase):
        return None
    test = study.test.where(np.isin(study.test.y, model.classes_))
    if not test.samples:
        return None
    group, within = model.phases(study.pipeline[:-1].transform(test.X) if len(study.pipeline) > 1 else test.X)
    truth = np.searchsorted(model.classes_, test.y)
    true_group = model.group_codes_[truth]
    found = group.argmax(axis=1) == true_group
    right = np.where(model.group_codes_ == true_group[:, None], within, -1).argmax(axis=1) == truth
    rows = [_scored("group", model.groups_, found, true_group)]
    for code, name in enumerate(model.groups_):
        if (own := true_group == code).any():
            types = model.classes_[model.group_codes_ == code]
            rows.append(_scored(f"type, within {name}", types, right[own], truth[own]))
    rows.append(_scored("type, with the group known", model.classes_, right, truth))
    rows.append(_scored("group, then type", model.classes_, found & right, truth))
    return pd.DataFrame(rows)


def _scored(
    task: str, classes: NDArray[Any], right: NDArray[np.bool_], truth: NDArray[Any]
) -> dict[str, Any]:
    return {
        "task": task,
        "classes": ", ".join(classes),
        "samples": len(right),
        "accuracy": right.mean(),
        "balanced_accuracy": pd.Series(right).groupby(truth).mean().mean(),
    }
