"""Training tumours as other laboratories might have measured them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from primarysite.features.arrays import Floats, Integers, Mask
from primarysite.features.calls import CODON_CHANGES, FIRST_INDEL, SUBSTITUTIONS, Effect
from primarysite.features.copy_number import BIN_CHROMS, BINS, X
from primarysite.features.tumours import Calls, Scope, Tumours
from primarysite.features.vocabulary import Vocabulary

_CHROMOSOME_MEANS = ((BIN_CHROMS[:, None] == np.arange(X + 1)) / np.bincount(BIN_CHROMS)).astype(np.float32)
_CHANNELS = np.array([channel for _, _, channel in CODON_CHANGES])
_DRIVERS = 50
_PANEL_SHARE = 0.05


@dataclass(frozen=True)
class Perturber:
    vocabulary: Vocabulary
    panels: Sequence[frozenset[str]]
    rng: np.random.Generator

    def chance(self, tumours: Tumours, probability: float) -> Mask:
        return self.rng.random(len(tumours)) < probability

    def recombined(self, tumours: Tumours, partner: Integers) -> Tumours:
        """Each tumour takes some genes and chromosomes from its partner, one of its type measured alike."""
        rng, calls = self.rng, tumours.calls
        share = np.where(self.chance(tumours, 0.1), 1, self.chance(tumours, 0.4) / 2)[:, None]
        swapped = (rng.random((len(tumours), X + 1)) < share)[:, BIN_CHROMS]
        traded = self.chance(tumours, 0.8)[:, None] & (rng.random(tumours.covered.shape, np.float32) < 0.5)
        named = calls.take(calls.gene >= 0)
        given = named._replace(row=np.argsort(partner).astype(np.int32)[named.row])
        return replace(
            tumours,
            calls=calls.take(calls.gene < 0).joined(
                named.take(~traded[named.row, named.gene]), given.take(traded[given.row, given.gene])
            ),
            bins=np.where(swapped, tumours.bins[partner], tumours.bins),
            focal=np.where(swapped[:, self.vocabulary.focal_bins], tumours.focal[partner], tumours.focal),
            detail=np.where(share == 1, tumours.detail[partner], tumours.detail),
        )

    @cached_property
    def _coverages(self) -> Mask:
        return np.array([self.vocabulary.coverage(panel) for panel in self.panels])

    def on_panels(self, tumours: Tumours, which: Mask, small: float) -> Tumours:
        """Cut down to known panels, and with the chance `small` to made-up ones."""
        rng = self.rng
        which = which & np.isin(tumours.scope, [Scope.EXOME, Scope.PANEL])
        covered = self._coverages[rng.integers(len(self.panels), size=len(tumours))] | ~which[:, None]
        # Even a small panel has most of the famous genes, and a large one has some that ours lack.
        rows = np.flatnonzero(which & self.chance(tumours, small))
        size = np.exp(rng.uniform(np.log(15), np.log(1000), (len(rows), 1)))
        odds = np.where(covered[rows], 0.95, 0.15) * size / (size + np.arange(covered.shape[1]))
        covered[rows] = rng.random(odds.shape) < odds
        return tumours.within(np.where(which, Scope.PANEL, tumours.scope), covered)

    def with_other_calls(self, tumours: Tumours, which: Mask) -> Tumours:
        """Callers miss calls and add false ones."""
        rng, rows = self.rng, len(tumours)

        def some(probability: float) -> Mask:
            return which & self.chance(tumours, probability)

        own = np.bincount(tumours.calls.row, minlength=rows)
        # Tumour-only calling and formalin add hundreds of calls to an exome, however few it has.
        flood = (
            some(0.12) * rng.uniform(30, 400, rows) * np.where(tumours.scope == Scope.PANEL, _PANEL_SHARE, 1)
        )
        false = rng.poisson(flood + some(0.3) * rng.exponential(0.4, rows) * np.minimum(own, 200)) * (own > 0)
        calls = tumours.calls.joined(self._strays(tumours, own, false, deaminated=some(0.3)))
        tumours = self.with_lost_calls(replace(tumours, calls=calls), which)

        landscape = tumours.landscape.copy()
        fading = rng.uniform(0.5, 1, rows) * np.sqrt((own + 1) / (own + false + 1))
        landscape[which] *= fading[which, None]
        landscape[which] += rng.normal(0, 0.1, landscape[which].shape)
        return replace(tumours, landscape=landscape)

    def with_lost_calls(self, tumours: Tumours, which: Mask) -> Tumours:
        """Some callers report no indels, silent calls or protein changes."""
        rng, calls = self.rng, tumours.calls

        def some(probability: float) -> Mask:
            return which & self.chance(tumours, probability)

        missed = (some(0.4) * rng.uniform(0, 0.6, len(tumours))).astype(np.float32)[calls.row]
        missed[_is_driver(calls)] /= 4  # They are clonal.
        lost = rng.random(len(missed), np.float32) < missed
        lost |= some(0.35)[calls.row] & (calls.channel >= FIRST_INDEL)
        lost |= some(0.3)[calls.row] & (calls.effect == Effect.SILENT)
        calls = calls._replace(codon_change=np.where(some(0.15)[calls.row], np.int16(-1), calls.codon_change))
        return replace(tumours, calls=calls.take(~lost))

    def flooded(self, tumours: Tumours, which: Mask) -> Tumours:
        """With more false calls than true: formalin's C>T, or inherited ones, mostly transitions."""
        rng, rows = self.rng, len(tumours)
        own = np.bincount(tumours.calls.row, minlength=rows)
        wanted = which * np.maximum(own, np.exp(rng.uniform(np.log(100), np.log(1000), rows))).clip(max=3000)
        c_to_t, t_to_c = np.where(
            self.chance(tumours, 0.4),
            [[1], [0]],
            [rng.uniform(0.1, 0.4, rows), rng.uniform(0.05, 0.25, rows)],
        )
        pool = self._passengers(tumours, own)
        shares = {"C>T": c_to_t, "T>C": t_to_c, None: 1 - c_to_t - t_to_c}
        strays = []
        for change, share in shares.items():
            some = pool[tumours.calls.channel[pool] == SUBSTITUTIONS.index(change)] if change else pool
            row = np.repeat(np.arange(rows, dtype=np.int32), rng.poisson(wanted * share * bool(len(some))))
            strays.append(tumours.calls.take(rng.choice(some, len(row)))._replace(row=row))
        return replace(tumours, calls=tumours.calls.joined(*strays))

    def _passengers(self, tumours: Tumours, own: Integers) -> Integers:
        """Some calls of each tumour alike, since a few hypermutated ones hold most calls."""
        calls = tumours.calls
        pool = np.flatnonzero(self.rng.random(len(calls.row), np.float32) * own[calls.row] < 10)
        return np.asarray(pool[~_is_driver(calls.take(pool))])

    def _strays(self, tumours: Tumours, own: Integers, wanted: Integers, deaminated: Mask) -> Calls:
        calls, pool = tumours.calls, self._passengers(tumours, own)
        c_to_t = pool[calls.channel[pool] == SUBSTITUTIONS.index("C>T")]
        if not len(c_to_t):
            return calls.take(c_to_t)
        row = np.repeat(np.arange(len(tumours), dtype=np.int32), wanted)
        drawn = np.where(deaminated[row], self.rng.choice(c_to_t, len(row)), self.rng.choice(pool, len(row)))
        strays = calls.take(drawn)._replace(row=row)
        return strays.take((tumours.scope[row] != Scope.PANEL) | (strays.effect != Effect.SILENT))

    def with_other_profiles(self, tumours: Tumours, which: Mask) -> Tumours:
        """Other purities, baselines and resolutions, with the waves and false steps of sequencing depth."""
        rng, at = self.rng, self.vocabulary.focal_bins
        rows = np.flatnonzero(which & tumours.has_profile)

        def each(values: NDArray[np.floating], chance: float = 1) -> Floats:
            return (values * (rng.random(len(rows)) < chance)).astype(np.float32)[:, None]

        own = np.nan_to_num(tumours.bins[rows])
        gain = np.exp(each(rng.normal(-0.1, 0.3, len(rows))) - each(rng.uniform(0.5, 2, len(rows)), 0.1))
        # Advanced tumours have gathered changes that say nothing of their type.
        bins = (own + rng.permutation(own) * each(rng.uniform(0, 0.7, len(rows)), 0.6)) * gain
        bins += self._steps(len(rows), 0.06) * each(rng.exponential(0.06, len(rows)))
        bins += each(rng.normal(0, 0.015, len(rows)))
        # With few probes, a weak step within a chromosome goes unseen.
        level = (bins @ _CHROMOSOME_MEANS)[:, BIN_CHROMS]
        unseen = np.sqrt(np.square(bins - level) @ _CHROMOSOME_MEANS) < each(
            rng.uniform(0.02, 0.15, len(rows)), 0.7
        )
        bins = np.where(unseen[:, BIN_CHROMS], level, bins)
        found = rng.random((len(rows), len(at)), np.float32) > each(rng.uniform(0, 0.5, len(rows)))
        focal = bins[:, at] + (tumours.focal[rows] - own[:, at]) * found * gain
        for values in (bins, focal):
            false = rng.random(values.shape, np.float32) < each(rng.exponential(0.01, len(rows)))
            values[false] += rng.normal(0, 0.3, np.count_nonzero(false))
        bins[np.ix_(rng.random(len(rows)) < 0.3, BIN_CHROMS == X)] = np.nan
        return self._with_profiles(tumours, rows, bins, focal)

    def as_noise(self, tumours: Tumours, which: Mask) -> Tumours:
        """As many calls as a tumour has, and as much change, but at random."""
        rng, rows, calls = self.rng, np.flatnonzero(which), tumours.calls
        row = calls.row[which[calls.row]]
        change = rng.integers(len(CODON_CHANGES), size=len(row))
        gene = np.floor(rng.random(len(row)) * len(self.vocabulary.genes)) - (not self.vocabulary.genes)
        gene[(tumours.scope[row] != Scope.PANEL) & (rng.random(len(row)) > _PANEL_SHARE)] = -1
        none, missense = np.full(len(row), -1), np.full(len(row), Effect.MISSENSE)
        columns = (
            row,
            gene,
            missense,
            _CHANNELS[change],
            np.where(self.chance(tumours, 0.3)[row], -1, change),
            none,
            none,
        )
        random = Calls._make(np.asarray(column, calls[at].dtype) for at, column in enumerate(columns))
        landscape, spectrum = tumours.landscape.copy(), tumours.spectrum.copy()
        landscape[rows] = rng.permuted(landscape[rows], axis=1) / 2
        spectrum[rows] = rng.permuted(spectrum[rows], axis=1)
        calls = calls.take(~which[calls.row]).joined(random)
        tumours = replace(tumours, calls=calls, landscape=landscape, spectrum=spectrum)

        rate = np.exp(rng.uniform(np.log(0.01), 0, (len(rows), 1)))
        bins = (self._steps(len(rows), rate) * rng.uniform(0.05, 0.6, (len(rows), 1))).astype(np.float32)
        return self._with_profiles(tumours, rows, bins, bins[:, self.vocabulary.focal_bins])

    def _with_profiles(self, tumours: Tumours, rows: Integers, bins: Floats, focal: Floats) -> Tumours:
        """What was not measured stays so, and the platform's own detail is lost."""
        changed = {name: getattr(tumours, name).copy() for name in ("bins", "focal", "detail")}
        changed["bins"][rows] = bins = np.where(np.isnan(tumours.bins[rows]), np.nan, bins)
        changed["focal"][rows] = np.where(np.isnan(bins[:, self.vocabulary.focal_bins]), np.nan, focal)
        changed["detail"][rows] = np.nan
        return replace(tumours, **changed)

    def _steps(self, rows: int, rate: float | NDArray[np.float64]) -> Floats:
        """Standard normal levels that change at each chromosome, and at this rate within it."""
        changes = (self.rng.random((rows, BINS), np.float32) < rate) | (np.diff(BIN_CHROMS, prepend=-1) > 0)
        levels = self.rng.standard_normal(np.count_nonzero(changes), np.float32)
        return np.asarray(levels[np.cumsum(changes) - 1].reshape(rows, BINS))


def _is_driver(calls: Calls) -> Mask:
    return (calls.hotspot >= 0) | ((calls.gene >= 0) & (calls.gene < _DRIVERS))
