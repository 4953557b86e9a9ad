"""DESeq2's model of counts (Love, Huber and Anders 2014): size factors, dispersions and their trend.

Every design here is one mean for each group of samples, so all genes are fitted at once. Samples are rows.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize.elementwise import bracket_root, find_root
from scipy.special import digamma, gammaln
from scipy.stats import trim_mean

Floats = NDArray[np.float64]
Groups = Sequence[slice]

SMALLEST_MEAN = 0.5
# Below this the likelihood's slope drowns in rounding, and the counts are as good as Poisson.
SMALLEST_DISPERSION = 1e-6


def fitted_means(counts: Floats, sizes: Floats, groups: Groups) -> Floats:
    means = [sizes[own, None] * (counts[own] / sizes[own, None]).mean(axis=0) for own in groups]
    return np.asarray(np.maximum(np.vstack(means), SMALLEST_MEAN))


def own_dispersions(counts: Floats, sizes: Floats, groups: Groups) -> Floats:
    """Each gene's, from its counts alone."""
    means, start = fitted_means(counts, sizes, groups), _by_moments(counts, sizes, groups)
    peak = likeliest_dispersions(counts, means, groups, start)
    before, after = (_log_likelihood(counts, means, groups, own) for own in (start, peak))
    # DESeq2 keeps its first guess where the likelihood hardly rose, which moves the trend visibly.
    return np.where(after < before + np.abs(before) / 1e6, start, peak)


def likeliest_dispersions(
    counts: Floats, means: Floats, groups: Groups, start: Floats, prior: tuple[Floats, float] | None = None
) -> Floats:
    """The peak of each gene's Cox-Reid adjusted likelihood, times a log-normal `prior` (median, variance)."""

    def slope(log_dispersion: Floats, gene: NDArray[np.intp]) -> Floats:
        own = _likelihood_slope(counts[:, gene], means[:, gene], groups, np.exp(log_dispersion))
        return own - (log_dispersion - np.log(prior[0][gene])) / prior[1] if prior else own

    low, high = np.log([SMALLEST_DISPERSION, _largest_dispersion(counts)])
    guess, genes = np.clip(np.log(start), np.log(0.01), high - 1), np.arange(counts.shape[1])
    found = bracket_root(slope, guess - 0.1, guess + 0.1, xmin=low, xmax=high, args=(genes,), maxiter=10)
    peak = find_root(slope, found.bracket, args=(genes,), tolerances={"xatol": 1e-3, "fatol": 1e-3})
    limit = np.where(found.f_bracket[0] > 0, high, low)
    return np.asarray(np.exp(np.where(found.success, peak.x, limit)))


def _largest_dispersion(counts: Floats) -> float:
    return max(10, len(counts))


def _by_moments(counts: Floats, sizes: Floats, groups: Groups) -> Floats:
    normalised = counts / sizes[:, None]
    levels = np.maximum(fitted_means(normalised, np.ones(len(counts)), groups), 1)
    within = (((normalised - levels) ** 2 - levels) / levels**2).sum(axis=0) / (len(counts) - len(groups))
    mean = normalised.mean(axis=0)
    overall = (normalised.var(axis=0, ddof=1) - mean * (1 / sizes).mean()) / mean**2
    return np.asarray(np.clip(np.minimum(within, overall), SMALLEST_DISPERSION, _largest_dispersion(counts)))


def _log_likelihood(counts: Floats, means: Floats, groups: Groups, dispersion: Floats) -> Floats:
    """Without the terms that do not depend on the dispersion."""
    shape, inflation = 1 / dispersion, 1 + dispersion * means
    terms = gammaln(counts + shape) - counts * np.log(shape) - (counts + shape) * np.log(inflation)
    adjustment = sum(np.log((means[own] / inflation[own]).sum(axis=0)) for own in groups)
    return np.asarray(terms.sum(axis=0) - len(counts) * gammaln(shape) - adjustment / 2)


def _likelihood_slope(counts: Floats, means: Floats, groups: Groups, dispersion: Floats) -> Floats:
    """By the logarithm of the dispersion."""
    shape, inflation = 1 / dispersion, 1 + dispersion * means
    gammas = len(counts) * digamma(shape) - digamma(counts + shape).sum(axis=0)
    plain = shape * (gammas + np.log(inflation).sum(axis=0)) + ((counts - means) / inflation).sum(axis=0)
    weights = means / inflation
    adjustment = sum((weights[own] ** 2).sum(axis=0) / weights[own].sum(axis=0) for own in groups)
    return np.asarray(plain + dispersion * adjustment / 2)


class Trend(NamedTuple):
    """The dispersion to expect of a gene: `asymptote + extra_poisson / mean`."""

    asymptote: float
    extra_poisson: float

    def at(self, means: Floats) -> Floats:
        return self.asymptote + self.extra_poisson / means

    @classmethod
    def fit(cls, means: Floats, observed: Floats) -> Self:
        """A gamma regression that leaves out the genes far from it; flat where the curve does not fit."""
        telling = is_overdispersed(observed)
        if not telling.any():
            return cls(SMALLEST_DISPERSION, 0.0)
        means, observed = means[telling], observed[telling]
        design, trend = np.column_stack([np.ones(len(means)), 1 / means]), cls(0.1, 1.0)
        for _ in range(11):
            ratio = observed / trend.at(means)
            near = (ratio > 1e-4) & (ratio < 15)
            last, trend = trend, cls(*_gamma_regression(design[near], observed[near], np.array(trend)))
            if min(trend) <= 0:
                break
            if (np.log(np.divide(trend, last)) ** 2).sum() < 1e-6:
                return trend
        return cls(float(trim_mean(observed, 0.001)), 0.0)


def is_overdispersed(observed: Floats) -> NDArray[np.bool_]:
    return observed > 2 * SMALLEST_DISPERSION


def _gamma_regression(design: Floats, observed: Floats, coefficients: Floats) -> list[float]:
    """With the identity link, which scikit-learn lacks."""
    for _ in range(25):
        fitted = design @ coefficients
        if (fitted <= 0).any():
            break
        coefficients = np.asarray(np.linalg.lstsq(design / fitted[:, None], observed / fitted)[0], np.float64)
    return list(map(float, coefficients))
