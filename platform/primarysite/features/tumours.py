"""A batch of tumours' DNA as plain arrays, which can be cut down, perturbed and encoded quickly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from primarysite.features.arrays import Floats, Integers, Mask
from primarysite.features.calls import Effect
from primarysite.features.copy_number import CopyNumber
from primarysite.features.vocabulary import Vocabulary, codon_names
from primarysite.genome.arms import positions_in


class Scope(IntEnum):
    """What a sample's calls cover."""

    NONE = 0
    EXOME = 1
    PANEL = 2
    UNANNOTATED = 3


class Calls(NamedTuple):
    """Indices, each -1 where it does not apply."""

    row: NDArray[np.int32]
    gene: NDArray[np.int16]
    effect: NDArray[np.int8]
    channel: NDArray[np.int8]
    codon_change: NDArray[np.int16]
    hotspot: NDArray[np.int16]
    allele: NDArray[np.int16]

    @classmethod
    def of(cls, lists: pa.ListArray, vocabulary: Vocabulary) -> "Calls":
        calls = lists.flatten()
        gene = vocabulary.genes_of(calls).astype(np.int16)
        effect, channel, codon_change = (np.asarray(calls.field(name)) for name in cls._fields[2:5])
        candidates = np.flatnonzero((gene >= 0) & np.isin(effect, [Effect.MISSENSE, Effect.IN_FRAME]))
        names = vocabulary.alleles_of(calls.take(candidates))
        hotspot, allele = np.full((2, len(calls)), -1, dtype=np.int16)
        hotspot[candidates] = positions_in(vocabulary.hotspots, codon_names(names))
        allele[candidates] = positions_in(vocabulary.alleles, names)
        row = np.asarray(lists.value_parent_indices(), dtype=np.int32)
        return cls(row, gene, effect, channel, codon_change, hotspot, allele)

    def take(self, which: NDArray[Any]) -> "Calls":
        which = np.flatnonzero(which) if which.dtype == np.bool_ else which
        return Calls._make(column.take(which) for column in self)

    def joined(self, *others: "Calls") -> "Calls":
        return Calls._make(map(np.concatenate, zip(self, *others, strict=True)))


@dataclass(frozen=True)
class Tumours:
    """Numbers that were not measured are NaN."""

    scope: Integers
    covered: Mask
    """Which of the vocabulary's genes were sequenced."""
    calls: Calls
    landscape: Floats
    bins: Floats
    focal: Floats
    detail: Floats
    spectrum: Floats

    @classmethod
    def of(
        cls,
        vocabulary: Vocabulary,
        lists: pa.ListArray,
        scope: Integers,
        panels: Sequence[frozenset[str] | None],
        landscape: Floats,
        profiles: CopyNumber,
        spectrum: Floats,
    ) -> Self:
        coverage = {panel: vocabulary.coverage(panel or frozenset()) for panel in set(panels)}
        covered = np.array([coverage[panel] for panel in panels]) | (scope == Scope.EXOME)[:, None]
        least, most = vocabulary.probes or (0, 0)
        same_platform = (profiles.probes >= least) & (profiles.probes <= most)
        detail = np.where(same_platform, profiles.detail[:, vocabulary.details], np.float32("nan"))
        calls, focal = Calls.of(lists, vocabulary), profiles.genes[:, vocabulary.focal_columns]
        return cls(scope, covered, calls, landscape, profiles.bins, focal, detail, spectrum).within(
            scope, covered
        )

    def __len__(self) -> int:
        return len(self.scope)

    @property
    def has_profile(self) -> Mask:
        return np.asarray(np.isfinite(self.bins).any(axis=1))

    @property
    def has_detail(self) -> Mask:
        return np.asarray(np.isfinite(self.detail).any(axis=1))

    @property
    def has_spectrum(self) -> Mask:
        return np.asarray(np.isfinite(self.spectrum[:, 0]))

    def take(self, rows: Integers) -> Self:
        """`rows` are distinct."""
        places = np.full(len(self), -1, dtype=np.int32)
        places[rows] = np.arange(len(rows))
        calls = self.calls.take(places[self.calls.row] >= 0)
        own = {name: value[rows] for name, value in vars(self).items() if name != "calls"}
        return replace(self, calls=calls._replace(row=places[calls.row]), **own)

    def within(self, scope: Integers, covered: Mask) -> Self:
        """As if only this had been sequenced. Panels are read without silent calls, which few report."""
        calls = self.calls
        covered = covered & self.covered & np.isin(scope, [Scope.EXOME, Scope.PANEL])[:, None]
        kept = np.isin(scope, [Scope.EXOME, Scope.UNANNOTATED])[calls.row]
        named = np.flatnonzero((calls.gene >= 0) & (calls.effect != Effect.SILENT))
        kept[named] |= covered[calls.row[named], calls.gene[named]]
        return replace(self, scope=scope, covered=covered, calls=calls.take(kept))

    def keeping(
        self,
        calls: Mask | bool = True,
        profile: Mask | bool = True,
        detail: Mask | bool = True,
        spectrum: Mask | bool = True,
    ) -> Self:
        """As if the rest had not been measured."""

        def masked(values: Floats, kept: Mask | bool) -> Floats:
            return values if kept is True else np.where(np.reshape(kept, (-1, 1)), values, np.float32("nan"))

        own = self if calls is True else self.within(np.where(calls, self.scope, Scope.NONE), self.covered)
        return replace(
            own,
            bins=masked(self.bins, profile),
            focal=masked(self.focal, profile),
            detail=masked(self.detail, profile & detail),
            spectrum=masked(self.spectrum, spectrum),
        )
