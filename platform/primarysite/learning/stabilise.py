"""DESeq2's size factors and variance-stabilising transform, frozen so that a new sample needs no others."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from primarysite.learning.columns import with_some_complete
from primarysite.learning.dispersion import Floats, Trend, own_dispersions

_TREND_GENES = 1000
_TREND_FROM_MEAN = 5
_FEWEST_REFERENCE_GENES = 10


def checked_counts(step: BaseEstimator, X: ArrayLike, fitting: bool = False) -> Floats:
    checks = {
        "dtype": np.float64,
        "ensure_all_finite": "allow-nan",
        "ensure_min_samples": 2 if fitting else 1,
    }
    counts: Floats = validate_data(step, X, reset=fitting, **checks)
    if (counts < 0).any():
        raise ValueError("Negative values in data cannot be counts.")
    return with_some_complete(counts) if fitting else counts


def reference_sample(counts: Floats) -> Floats:
    """Each gene's geometric mean, or NaN for a gene that some sample has no count of.

    Where hardly a gene is in every sample, zeros are passed over instead, as by DESeq2's `poscounts`.
    """
    seen = counts > 0
    usable = seen.all(axis=0)
    if usable.sum() < min(_FEWEST_REFERENCE_GENES, counts.shape[1]):
        usable = seen.any(axis=0) & ~np.isnan(counts).any(axis=0)
    return np.where(usable, np.exp(np.log(np.where(seen, counts, 1)).mean(axis=0)), np.nan)


def size_factors(counts: Floats, reference: Floats) -> Floats:
    """The median of each sample's ratios to the reference, over the genes that both have."""
    usable = ~np.isnan(reference)
    ratios = (np.log(own[own > 0]) for own in counts[:, usable] / reference[usable])
    return np.exp([np.median(own) if len(own) else 0.0 for own in ratios])


class VarianceStabiliser(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Counts to a log2-like scale on which variance hardly depends on the mean: DESeq2's `vst`, blind.

    A gene that a new sample did not measure stays NaN.
    """

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        counts = checked_counts(self, X, fitting=True)
        self.reference_ = reference_sample(counts)
        self.always_counted_ = (counts > 0).all(axis=0)
        sizes = size_factors(counts, self.reference_)
        means = (counts / sizes[:, None]).mean(axis=0)
        if not len(genes := _spread_over(means)):
            raise ValueError("No gene is measured in every sample and counted in any.")
        observed = own_dispersions(counts[:, genes], sizes, [slice(None)])
        self.asymptote_, self.extra_poisson_ = Trend.fit(means[genes], observed)
        return self

    def transform(self, X: ArrayLike, genes: NDArray[np.intp] | None = None) -> Floats:
        """Size factors come from all genes, even where only some `genes` are wanted."""
        check_is_fitted(self)
        counts = checked_counts(self, X)
        wanted = counts if genes is None else counts[:, genes]
        scaled = self.asymptote_ * wanted / size_factors(counts, self.reference_)[:, None]
        noise = 1 + self.extra_poisson_
        stable = noise + 2 * scaled + 2 * np.sqrt(scaled * (noise + scaled))
        return np.asarray(np.log2(stable / (4 * self.asymptote_)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.allow_nan = True
        return tags


def _spread_over(means: Floats) -> NDArray[np.intp]:
    """Enough genes to show the trend, evenly spaced by rank of their mean."""
    expressed = np.flatnonzero(means > _TREND_FROM_MEAN)
    if len(expressed) < _TREND_GENES:
        return np.flatnonzero(means > 0)
    ranked = expressed[np.argsort(means[expressed], kind="stable")]
    return ranked.take(np.round(np.linspace(1, len(ranked), _TREND_GENES)).astype(np.intp) - 1)
