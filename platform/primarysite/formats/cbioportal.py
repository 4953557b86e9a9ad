"""The metadata of a cBioPortal study: what each data file is, and who was profiled."""

import re
from collections.abc import Iterable

from primarysite.formats.contents import Contents, Hint, Reference
from primarysite.formats.header import split
from primarysite.genome.facts import TCGA_TYPES
from primarysite.genome.oncotree import type_of_study
from primarysite.measurements import Kind
from primarysite.units import Unit, unit_in_file_name

_FIELD = re.compile(r"\s*(\w+)\s*:\s*(.*)")
_COPY_NUMBER_UNITS = {"DISCRETE": "gistic", "DISCRETE_LONG": "gistic", "LOG2-VALUE": "log2_ratio"}
Z_SCORES = "it holds z-scores, which depend on the study's other samples"
_NO_UNIT = "its meta file gives no unit; --unit would"


def fields_of(lines: Iterable[tuple[int, str]]) -> dict[str, str]:
    matches = (_FIELD.fullmatch(text) for _, text in lines)
    return {match[1].lower(): match[2].strip() for match in matches if match}


def recognise(contents: Contents) -> bool:
    fields = fields_of(contents.head.lines)
    return "cancer_study_identifier" in fields and "gene_list" not in fields


def read(contents: Contents) -> None:
    fields = fields_of(contents.file.lines())
    study = fields["cancer_study_identifier"]
    if ids := fields.get("case_list_ids"):
        if fields.get("stable_id", "").endswith("_sequenced"):
            contents.study_wide = Hint(profiled=list(filter(None, split(ids, "\t" if "\t" in ids else " "))))
    elif "data_filename" in fields:
        hint = _hint(fields)
        contents.references.append(
            Reference(fields["data_filename"], hint, is_beside=True, must_exist=hint.kind is not None)
        )
    elif "case_list_name" not in fields:
        contents.study_wide = Hint(build=fields.get("reference_genome"))
        # OncoTree codes cannot tell TCGA's studies apart: both gliomas are DIFG.
        prefix, is_tcga, _ = study.upper().partition("_TCGA")
        if is_tcga and prefix in TCGA_TYPES:
            contents.study_wide.facts = {"cancer_type": type_of_study(prefix)}


def _hint(fields: dict[str, str]) -> Hint:
    alteration, datatype = (fields.get(name, "").upper() for name in ("genetic_alteration_type", "datatype"))
    stable_id = fields.get("stable_id", "").lower()
    if datatype == "Z-SCORE" or "zscores" in stable_id:
        return Hint(not_read=Z_SCORES)
    if alteration in ("CLINICAL", "GENE_PANEL_MATRIX") and datatype != "TIMELINE":
        return Hint(is_panel_matrix=alteration == "GENE_PANEL_MATRIX")
    if datatype == "SEG":
        return Hint(Kind.SEGMENTS, build=fields.get("reference_genome_id"))
    if alteration == "MUTATION_EXTENDED":
        return Hint(Kind.MUTATIONS, panel=fields.get("gene_panel") or None)
    if alteration == "COPY_NUMBER_ALTERATION" and datatype in _COPY_NUMBER_UNITS:
        return Hint(Kind.GENE_COPY_NUMBER, unit=_COPY_NUMBER_UNITS[datatype])
    if alteration == "MRNA_EXPRESSION":
        unit = unit_in_file_name(f"{stable_id} {fields['data_filename']}")
        if unit is None and "rna_seq_v2" in stable_id:
            unit = Unit("rsem")
        return Hint(Kind.MRNA, unit=str(unit)) if unit else Hint(not_read=_NO_UNIT, unless_unit_given=True)
    if fields.get("generic_assay_type", "").upper() == "METHYLATION":
        return Hint(Kind.METHYLATION)
    if alteration == "METHYLATION":
        return Hint(not_read="it has methylation by gene, and we store it by probe")
    described = ", ".join(filter(None, dict.fromkeys([alteration, datatype]))) or "a resource"
    return Hint(not_read=f"we do not store its kind of data ({described})")
