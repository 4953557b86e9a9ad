"""The tables of the hierarchy paper."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline

from primarysite.learning.tiers import TwoTiers
from primarysite.recipes.study import Study

_ROUNDS = 3
_LACKING = (0, 0.1, 0.2, 0.5, 0.7, 0.9)


def _node_names(tiers: TwoTiers) -> list[str]:
    return ["groups", *(f"group {number + 1}" for number in range(len(tiers.members())))]


def _filtered(study: Study) -> Any:
    return study.pipeline[0].get_feature_names_out()


def _for_test(study: Study) -> tuple[Pipeline, Any]:
    """The steps after the filter, and the test samples' values: the markers' alone, unless scaled."""
    names, steps = _filtered(study), study.pipeline[1:]
    if len(steps) == 1:
        support, tiers = steps[0].narrowed()
        names, steps = names[support], make_pipeline(tiers)
    return steps, study.test.columns(names).to_numpy()


def markers(study: Study) -> pd.DataFrame:
    """Each node's, by their importance in its forest."""
    tiers = study.pipeline[-1]
    names = _filtered(study)[tiers.support_]
    tables = [
        pd.DataFrame({"feature": names[own], "score": forest.feature_importances_, "node": node})
        for node, own, forest in zip(_node_names(tiers), tiers.markers_, tiers.forests_, strict=True)
        if len(own)
    ]
    return pd.concat(
        [table.sort_values("score", ascending=False, kind="stable") for table in tables], ignore_index=True
    )


def groups(study: Study) -> pd.DataFrame:
    """Each subtype's group, in the order of the dendrogram's leaves, and the height that joins it."""
    tiers = study.pipeline[-1]
    grouping = tiers.grouping_
    joined = pd.Series(np.repeat(grouping.linkage_[:, 2], 2), grouping.linkage_[:, :2].ravel().astype(int))
    columns = {
        "group": [_node_names(tiers)[1 + group] for group in grouping.subtype_groups_],
        "cancer_type": tiers.classes_[grouping.types_],
        "histology": [name or "all" for name in grouping.histologies_],
        "samples": grouping.sizes_,
        "joins_at_distance": joined.sort_index().head(len(grouping.sizes_)).to_numpy(),
    }
    return pd.DataFrame(columns).take(leaves_list(grouping.linkage_)).reset_index(drop=True)


def silhouette(study: Study) -> pd.DataFrame | None:
    scores = study.pipeline[-1].grouping_.silhouettes_
    return pd.DataFrame({"groups": 2 + np.arange(len(scores)), "silhouette": scores}) if len(scores) else None


def nodes(study: Study) -> pd.DataFrame:
    """What each stage of selection left, and how many classes had to relax their difference or go without."""
    tiers = study.pipeline[-1]
    asked = tiers.screen.differences[0]
    columns = {
        "node": _node_names(tiers),
        "types": ["all", *map(", ".join, tiers.members())],
        "after_tukey": tiers.screened_,
        "after_boruta": list(map(len, tiers.markers_)),
        "classes": [len(forest.classes_) for forest in tiers.forests_],
        "relaxed": [int(((own < asked) & (own > 0)).sum()) for own in tiers.differences_],
        "topped_up": [int((own == 0).sum()) for own in tiers.differences_],
    }
    return pd.DataFrame(columns)


def paths(study: Study) -> pd.DataFrame | None:
    """How often the test samples' type is in the best `k` groups, and among their best `k` types each."""
    if not study.test.samples:
        return None
    steps, values = _for_test(study)
    tiers = steps[-1]
    of_groups, within = tiers.tiers(steps[0].transform(values) if len(steps) > 1 else values)
    holds = np.array([np.isin(study.test.y, types) for types in tiers.members()]).T
    ranked = np.take_along_axis(holds, np.argsort(-of_groups, axis=1, kind="stable"), axis=1)
    rows = []
    for k in (1, 2, 3):
        found = tiers.paths(of_groups, within, k)
        right = np.mean([truth in own for truth, own in zip(study.test.y, found, strict=True)])
        rows.append((k, right, ranked[:, :k].any(axis=1).mean(), np.mean(list(map(len, found)))))
    return pd.DataFrame(rows, columns=["k", "accuracy", "group_accuracy", "mean_candidates"])


def lacking_features(study: Study) -> pd.DataFrame | None:
    """Test accuracy when each sample lacks a random share of its features."""
    if not study.test.samples:
        return None
    steps, values = _for_test(study)
    chance = np.random.default_rng(study.settings.seed).random(values.shape, dtype=np.float32)
    accuracy = [steps.score(np.where(chance < share, np.nan, values), study.test.y) for share in _LACKING]
    return pd.DataFrame({"share_lacking": _LACKING, "accuracy": accuracy})


def unseen_types(study: Study) -> pd.DataFrame | None:
    """Where the first tier sends a type that it never saw: to a group of its kin, or elsewhere.

    Every third type of each group is left out in turn, and the first tier is selected and grown again.
    """
    tiers, train = study.pipeline[-1], study.train
    members = tiers.members()
    shared = [name for types in members if len(types) > 1 for name in types]
    shared = [name for name in dict.fromkeys(shared) if [name] not in members]
    if len(members) < 2 or not shared:
        return None
    X = study.pipeline[:-1].transform(train.X)
    histology = [sample.histology or "" for sample in train.samples]
    group = clone(tiers.grouping).fit(X, train.y, histology).labels_
    first_tier = clone(tiers).set_params(grouping__groups=1)
    rows = []
    for turn in range(min(_ROUNDS, len(shared))):
        left_out = shared[turn::_ROUNDS]
        seen = ~np.isin(train.y, left_out)
        if len(np.unique(group[seen])) < 2:
            continue
        first_tier.fit(X[seen], group[seen])
        for name in left_out:
            sent = first_tier.predict(X[train.y == name])
            kin = [other for other in members[np.bincount(sent).argmax()] if other not in left_out]
            right = np.mean([name in members[own] for own in sent])
            rows.append((name, len(sent), right, ", ".join(kin)))
    columns = ["cancer_type", "samples", "share_in_own_group", "most_often_with"]
    return pd.DataFrame(sorted(rows), columns=columns)
