"""The words that all layers share: kinds, assays, samples, and where their values come from."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Protocol

from primarysite.genome.barcodes import chosen_replicate

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa
    from numpy.typing import NDArray

ROWS_PER_BATCH = 150_000
VALUES_PER_BATCH = 4_000_000
USABLE_ID = "1 to 200 characters, none of them a control code"
NORMAL_LABEL = "NORMAL"

Progress = Callable[[str, float], None]
"""Told the current stage, and the fraction of it that is done."""


def is_usable_id(name: str) -> bool:
    return bool(re.fullmatch(r"[^\x00-\x1f\x7f-\x9f\ud800-\udfff]{1,200}", name) and name.strip())


def no_progress(stage: str, fraction: float) -> None:
    """For callers that show none."""


class Kind(StrEnum):
    MUTATIONS = "mutations"
    SEGMENTS = "segments"
    GENE_COPY_NUMBER = "gene_copy_number"
    SBS96 = "sbs96"
    METHYLATION = "methylation"
    MRNA = "mrna"
    LNCRNA = "lncrna"
    MIRNA = "mirna"


ROW_KINDS = (Kind.MUTATIONS, Kind.SEGMENTS)
"""The others are matrices: a value for each of a list of features."""

_UNIT_ORDER = (
    *(None, "beta", "gistic", "absolute", "copy_change"),
    *("counts", "tpm", "fpkm", "fpkm_uq", "cpm", "rsem", "normalized", "log2_ratio", "zscore"),
)


@dataclass(frozen=True, slots=True)
class Assay:
    """One measurement of one sample. Its values are read from a `Source`."""

    sample_id: str
    kind: Kind
    aliquot: str
    size: int
    """Calls, segments or features. Zero means assayed, with nothing found."""
    build: str | None = None
    unit: str | None = None
    platform: str | None = None
    panel: str | None = field(default=None, compare=False)
    source_file: str = field(default="", compare=False)
    id: int | None = None
    """Set once it is stored."""
    panel_genes: frozenset[str] | None = field(default=None, compare=False, repr=False)
    """Of a sample's chosen assay, where its panel is one that we know."""


@dataclass(frozen=True, slots=True)
class Sample:
    """A sample with its chosen assay of each kind. A kind that is absent was not measured."""

    sample_id: str
    patient_key: str
    assays: Mapping[Kind, Assay] = field(default_factory=dict)
    is_tumour: bool = True
    sex: str | None = None
    label: str | None = None
    dataset_id: int | None = None
    sample_key: str | None = None
    biopsy_site: str | None = None
    histology: str | None = None
    tissue: str | None = None
    """Of a cohort's NORMAL member, its patient's cancer type."""


class Source(Protocol):
    """The values of assays, be they in files or in the database."""

    def rows(self, assays: Sequence[Assay], columns: Sequence[str]) -> "pa.Table":
        """Calls or segments in any order, with a column `assay`: the position in `assays`."""

    def features(self, assays: Sequence[Assay]) -> list[str]:
        """The sorted names that any of these matrix assays has."""

    def matrix(self, assays: Sequence[Assay], features: Sequence[str]) -> "NDArray[np.float32]":
        """A row for each assay, in its own unit. What it did not measure is NaN."""


def in_batches(assays: Iterable[Assay]) -> Iterator[list[Assay]]:
    """Runs of whole assays of one kind, each small enough to hold in memory."""
    batch: list[Assay] = []
    size = 0
    for assay in assays:
        most = ROWS_PER_BATCH if assay.kind in ROW_KINDS else VALUES_PER_BATCH
        if batch and size + assay.size > most:
            yield batch
            batch, size = [], 0
        batch.append(assay)
        size += assay.size
    if batch:
        yield batch


def chosen_assays(assays: Iterable[Assay]) -> list[Assay]:
    """One assay of each sample and kind. Within an aliquot: the later build, the plainer unit, the larger."""
    replicates: dict[tuple[str, Kind], list[Assay]] = defaultdict(list)
    for assay in assays:
        replicates[assay.sample_id, assay.kind].append(assay)

    def choose(own: list[Assay]) -> Assay:
        aliquot = chosen_replicate(assay.aliquot for assay in own)
        same = (assay for assay in own if assay.aliquot == aliquot)
        return max(same, key=lambda assay: (assay.build or "", -_UNIT_ORDER.index(assay.unit), assay.size))

    return [own[0] if len(own) == 1 else choose(own) for own in replicates.values()]
