"""DESeq2's Wald test between two groups of samples, with its handling of outlying counts."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from scipy.special import polygamma

from primarysite.learning.dispersion import (
    SMALLEST_MEAN,
    Floats,
    Groups,
    Trend,
    fitted_means,
    is_overdispersed,
    likeliest_dispersions,
    own_dispersions,
)
from primarysite.learning.stabilise import reference_sample, size_factors

_FEWEST_TO_FLAG = 3
_FEWEST_TO_REPLACE = 7


class _Prior(NamedTuple):
    trend: Trend
    spread: float
    """Of the genes' own log dispersions about the trend, as a standard deviation."""


def differential_expression(cases: Floats, controls: Floats) -> pd.DataFrame:
    """A row for each gene, indexed by its column. Genes that cannot be tested are left out."""
    counts = np.rint(np.vstack([cases, controls]), dtype=np.float64)
    groups = [slice(0, len(cases)), slice(len(cases), len(counts))]
    sizes = size_factors(counts, reference_sample(counts))
    genes = np.flatnonzero(counts.sum(axis=0) > 0)
    counts = counts[:, genes]
    results, prior, distances = _tested(counts, sizes, groups)

    group_size = np.repeat([len(cases), len(controls)], [len(cases), len(controls)])[:, None]
    outlying = (distances > stats.f.ppf(0.99, 2, len(counts) - 2)) & (group_size >= _FEWEST_TO_FLAG)
    replaced = outlying & (group_size >= _FEWEST_TO_REPLACE)
    untestable = _is_lone_outlier(counts, np.where(outlying & ~replaced, distances, 0))
    again = np.flatnonzero(replaced.any(axis=0))
    typical = stats.trim_mean(counts[:, again] / sizes[:, None], 0.2) * sizes[:, None]
    mended = np.where(replaced[:, again], np.floor(typical), counts[:, again])
    left = mended.any(axis=0)
    untestable[again[~left]] = True
    if left.any():
        results.iloc[again[left]] = _tested(mended[:, left], sizes, groups, prior)[0].to_numpy()

    results = results.set_axis(genes)[~untestable]
    p_values = 2 * stats.norm.sf(results["statistic"].abs())
    return results.assign(p_value=p_values, adjusted_p_value=stats.false_discovery_control(p_values))


def _tested(
    counts: Floats, sizes: Floats, groups: Groups, prior: _Prior | None = None
) -> tuple[pd.DataFrame, _Prior, Floats]:
    """The Wald statistics, the prior on dispersions, and each count's Cook's distance."""
    normalised = counts / sizes[:, None]
    base_mean, means = normalised.mean(axis=0), fitted_means(counts, sizes, groups)
    own = own_dispersions(counts, sizes, groups)
    prior = prior or _prior_of(base_mean, own)
    expected = prior.trend.at(base_mean)
    variance = max(prior.spread**2 - float(polygamma(1, (len(counts) - 2) / 2)), 0.25)
    shrunken = likeliest_dispersions(counts, means, groups, own, (expected, variance))
    dispersion = np.where(np.log(own / expected) > 2 * prior.spread, own, shrunken)

    levels = [_log_level(counts[group], sizes[group], dispersion) for group in groups]
    means = np.vstack(
        [sizes[group, None] * np.exp(level) for group, level in zip(groups, levels, strict=True)]
    )
    weights = 1 / (1 / np.maximum(means, SMALLEST_MEAN) + dispersion)
    error = np.sqrt(sum(1 / weights[group].sum(axis=0) for group in groups))
    change = levels[0] - levels[1]
    leverage = np.vstack([weights[group] / weights[group].sum(axis=0) for group in groups])
    residuals = (counts - means) ** 2 / (means + _robust_dispersion(normalised, groups) * means**2)
    results = {
        "base_mean": base_mean,
        "dispersion": dispersion,
        "log2_fold_change": change / np.log(2),
        "statistic": change / error,
    }
    return pd.DataFrame(results), prior, residuals / 2 * leverage / np.maximum(1 - leverage, 1e-12) ** 2


def _prior_of(base_mean: Floats, own: Floats) -> _Prior:
    trend = Trend.fit(base_mean, own)
    residuals = np.log(own / trend.at(base_mean))[is_overdispersed(own)]
    return _Prior(
        trend, float(stats.median_abs_deviation(residuals, scale="normal")) if len(residuals) else 0
    )


def _log_level(counts: Floats, sizes: Floats, dispersion: Floats) -> Floats:
    """One group's negative binomial mean for each gene, by reweighted least squares."""
    level: Floats = np.log((counts / sizes[:, None]).mean(axis=0) + 0.01)
    moving = np.arange(counts.shape[1])
    for _ in range(100):
        means = np.maximum(sizes[:, None] * np.exp(level[moving]), SMALLEST_MEAN)
        weights = 1 / (1 / means + dispersion[moving])
        working = np.log(means / sizes[:, None]) + counts[:, moving] / means - 1
        last, level[moving] = level[moving], (weights * working).sum(axis=0) / weights.sum(axis=0)
        if not len(moving := moving[np.abs(level[moving] - last) > 1e-5]):
            break
    return level


def _robust_dispersion(normalised: Floats, groups: Groups) -> Floats:
    """From trimmed variances, so that an outlier does not excuse itself."""

    def variance(values: Floats) -> Floats:
        trim, scale = (
            (1 / 3, 2.04) if len(values) < 4 else (1 / 4, 1.86) if len(values) < 24 else (1 / 8, 1.51)
        )
        return np.asarray(scale * stats.trim_mean((values - stats.trim_mean(values, trim)) ** 2, trim))

    mean = normalised.mean(axis=0)
    widest = np.max([variance(normalised[group]) for group in groups], axis=0)
    return np.asarray(np.maximum((widest - mean) / mean**2, 0.04))


def _is_lone_outlier(counts: Floats, distances: Floats) -> NDArray[np.bool_]:
    """An outlier that three other counts exceed does not spoil its gene."""
    worst = np.take_along_axis(counts, distances.argmax(axis=0)[None], axis=0)
    return np.asarray(distances.any(axis=0) & ((counts > worst).sum(axis=0) < 3))
