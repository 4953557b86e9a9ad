"""The genes that set each cancer apart from its own normal tissue."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from primarysite.learning.columns import class_codes
from primarysite.learning.differential import differential_expression
from primarysite.learning.stabilise import VarianceStabiliser, checked_counts
from primarysite.measurements import NORMAL_LABEL
from primarysite.parallel import ordered_map

_FEWEST_SAMPLES = 2


class DifferentialGenes(TransformerMixin, BaseEstimator):
    """From raw counts to the variance-stabilised values of each type's most differentially expressed genes.

    One step does both, since the test needs raw counts and the transform needs all genes. DESeq2 compares a
    type's tumours with the `normal` samples of its tissue; without two of those, with all normal samples;
    failing that, with the other tumours. `results_` has the columns of a table of the genes that it chose.

    A gene that a training sample lacks is passed over. One that a new sample lacks gets its training mean.
    """

    def __init__(
        self,
        per_type: int = 75,
        significance: float = 0.05,
        fold_change: float = 2.0,
        normal: str = NORMAL_LABEL,
    ) -> None:
        self.per_type = per_type
        self.significance = significance
        self.fold_change = fold_change
        self.normal = normal

    def fit(self, X: ArrayLike, y: ArrayLike, tissues: ArrayLike | None = None) -> Self:
        """`tissues` gives each normal sample its patient's type."""
        counts = checked_counts(self, X, fitting=True)
        classes, codes = class_codes(counts, y)
        labels = classes[codes]
        tissues = np.full(len(labels), None) if tissues is None else np.asarray(tissues)
        complete = np.flatnonzero(~np.isnan(counts).any(axis=0) & counts.any(axis=0))
        types = [
            name for name in classes if name != self.normal and (labels == name).sum() >= _FEWEST_SAMPLES
        ]
        if not (types and len(complete)):
            raise ValueError("DESeq2 needs two tumours of one type, and genes that every sample measured.")

        def best_of(name: Any) -> pd.DataFrame:
            against, controls = self._controls(name, labels, tissues)
            tested = differential_expression(
                *(counts[np.ix_(own, complete)] for own in (labels == name, controls))
            )
            best = self._best(tested)
            return best.assign(gene=complete[best.index], cancer_type=str(name), against=against)

        self.results_ = {
            key: np.array(own.tolist()) for key, own in pd.concat(ordered_map(best_of, types)).items()
        }
        self.genes_ = np.unique(self.results_["gene"])
        self.stabiliser_ = VarianceStabiliser().fit(counts)
        self.means_ = self.stabiliser_.transform(counts, self.genes_).mean(axis=0)
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        values = self.stabiliser_.transform(checked_counts(self, X), self.genes_)
        return np.where(np.isnan(values), self.means_, values)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None) if input_features is None else input_features
        return np.asarray(self.stabiliser_.get_feature_names_out(names)[self.genes_])

    def _controls(
        self, name: Any, labels: NDArray[Any], tissues: NDArray[Any]
    ) -> tuple[str, NDArray[np.bool_]]:
        normal = labels == self.normal
        for against, controls in (("own normals", normal & (tissues == name)), ("all normals", normal)):
            if controls.sum() >= _FEWEST_SAMPLES:
                return against, controls
        return "other samples", labels != name

    def _best(self, tested: pd.DataFrame) -> pd.DataFrame:
        """Where none passes, the type's one best gene: a type that has no markers must not end the fit."""
        # By the statistic, since the smallest p-values round to zero.
        ranked = tested.sort_values("statistic", key=np.abs, ascending=False, kind="stable")
        large = ranked["log2_fold_change"].abs() >= np.log2(self.fold_change)
        passed = ranked[large & (ranked["adjusted_p_value"] <= self.significance)]
        return passed.head(self.per_type) if len(passed) else ranked.head(1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags
