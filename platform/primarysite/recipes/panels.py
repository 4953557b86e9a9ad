"""What a ranking of genes shows: its markers, and how well the first few of them classify."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import accuracy_score, matthews_corrcoef

from primarysite.learning.ranking import Ranking
from primarysite.recipes.study import Study


def markers_of(ranking: Ranking, names: NDArray[Any]) -> pd.DataFrame:
    kept = slice(ranking.keep)
    return pd.DataFrame({"feature": names[ranking.order_[kept]], "score": ranking.scores_[kept]})


def panel_sizes(wanted: Iterable[int], genes: int) -> list[int]:
    return sorted({min(size, genes) for size in wanted})


def accuracy_by_panel(
    models: Mapping[str, BaseEstimator],
    sizes: Sequence[int],
    train: NDArray[np.floating],
    test: NDArray[np.floating],
    study: Study,
) -> pd.DataFrame:
    """Each model on the held-out samples, from the first columns. Give them best first."""

    def scored(size: int, name: str) -> dict[str, Any]:
        calls = clone(models[name]).fit(train[:, :size], study.train.y).predict(test[:, :size])
        accuracy, mcc = accuracy_score(study.test.y, calls), matthews_corrcoef(study.test.y, calls)
        return {"genes": size, "classifier": name, "accuracy": accuracy, "mcc": mcc}

    return pd.DataFrame([scored(size, name) for name in models for size in sizes])
