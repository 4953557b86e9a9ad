"""How each sample's DNA is to be read, and what in it should keep a call from being confident."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa

from primarysite.features.arrays import Floats
from primarysite.features.calls import Effect
from primarysite.features.copy_number import AUTOSOME_STARTS, cancer_genes
from primarysite.features.dna import array_of
from primarysite.features.tumours import Scope
from primarysite.genome.arms import positions_in
from primarysite.genome.panels import packaged_panels
from primarysite.measurements import Assay, Kind, Sample
from primarysite.wording import count

# Cancer genes hold about a twentieth of an exome's calls, and most of a panel's. In a quiet exome
# the drivers alone can be a third.
_PANEL_LIKE, _LARGE_PANEL_LIKE = 0.6, 0.35
_BEYOND_DRIVERS = 12
_FEWEST_AUTOSOMES, _ENOUGH_AUTOSOMES = 12, 20


@dataclass
class Reading:
    scope: Scope = Scope.NONE
    panel: frozenset[str] | None = None
    has_profile: bool = False
    has_spectrum: bool = False
    doubts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Warnings that leave the call as sure as it is."""

    @property
    def is_empty(self) -> bool:
        return not (self.scope or self.has_profile or self.has_spectrum)

    @classmethod
    def of(cls, samples: Sequence[Sample], features: pa.Table) -> list[Self]:
        lists = features["calls"].combine_chunks()
        calls, row = lists.flatten(), np.asarray(lists.value_parent_indices(), dtype=np.int64)
        named = np.asarray(calls.field("gene").is_valid()) & (
            np.asarray(calls.field("effect")) != Effect.SILENT
        )
        famous = named & (positions_in(cancer_genes().names, calls.field("gene")) >= 0)
        total, in_genes, in_famous = (
            np.bincount(own, minlength=len(samples)) for own in (row, row[named], row[famous])
        )
        share = in_famous / np.maximum(np.maximum(in_genes, total / 2), 1)
        panel_like = (share >= _PANEL_LIKE) | ((share >= _LARGE_PANEL_LIKE) & (in_famous >= _BEYOND_DRIVERS))
        autosomes = np.isfinite(array_of(features, "bins")[:, AUTOSOME_STARTS]).sum(axis=1).tolist()
        levels = array_of(features, "sex_chromosomes")
        has_spectrum = np.isfinite(array_of(features, "spectrum")[:, 0]).tolist()
        facts = features.select(["annotated", "faint_calls", "germline_like"]).to_pylist()

        readings = [cls(has_spectrum=own) for own in has_spectrum]
        for number, (sample, reading) in enumerate(zip(samples, readings, strict=True)):
            if assay := sample.assays.get(Kind.MUTATIONS):
                reading._read_calls(assay, lists[number], panel_like[number], **facts[number])
            if sample.assays.keys() & {Kind.SEGMENTS, Kind.GENE_COPY_NUMBER}:
                reading._read_profile(autosomes[number], levels[number], sample.sex)
        return readings

    def _read_calls(
        self,
        assay: Assay,
        calls: pa.ListScalar,
        panel_like: bool,
        annotated: bool,
        faint_calls: int,
        germline_like: bool,
    ) -> None:
        if not annotated:
            self.scope = Scope.UNANNOTATED
            self.notes.append(
                "Its mutations name no genes, so only their substitutions were read. "
                "Annotate them with Ensembl VEP, SnpEff or vcf2maf, and classify again."
            )
        elif assay.panel_genes is not None:
            self.scope, self.panel = Scope.PANEL, assay.panel_genes
        elif assay.panel or panel_like:
            mutated = filter(None, calls.values.field("gene").to_pylist())
            self.scope, self.panel = Scope.PANEL, min(packaged_panels().values(), key=len).union(mutated)
            why = (
                f"The genes of its panel, {assay.panel}, are not known"
                if assay.panel
                else "Its mutations crowd into cancer genes, as a panel's do, but it names no panel"
            )
            self.doubts.append(
                f"{why}. A typical panel was assumed. Pass --panel with a name, gene list or BED file."
            )
        else:
            self.scope = Scope.EXOME
        # The spectrum of a panel's few calls is already among them.
        self.has_spectrum &= self.scope != Scope.PANEL
        if faint_calls:
            self.notes.append(f"Left out {count(faint_calls, 'faint C>T call')} as likely formalin damage.")
        if germline_like:
            self.doubts.append(
                "Most of its mutations are on half or all of the reads, as inherited variants are. "
                "If it was called without a normal, filter the calls against gnomAD."
            )

    def _read_profile(self, autosomes: int, levels: Floats, sex: str | None) -> None:
        self.has_profile = autosomes >= _FEWEST_AUTOSOMES
        partial = f"Its copy number covers only {autosomes} of the 22 autosomes"
        if not self.has_profile:
            self.notes.append(f"{partial}, and was not read.")
        elif autosomes < _ENOUGH_AUTOSOMES:
            self.doubts.append(f"{partial}.")
        # Whatever the reference's sex, a woman has no Y. A man's tumour may lose Y, but seldom gains X too.
        x, y = levels
        if (sex == "female" and y > -1.2 and x < -0.6) or (sex == "male" and y < -3 and x > 0.6):
            self.doubts.append(
                f"Its X and Y do not look {sex}, as it is recorded. Check the sex and the sample."
            )
