"""The metadata of a cBioPortal study: what each data file is, and who was profiled."""

import re

from primarysite.formats.contents import Contents, Hint, Reference
from primarysite.measurements import Kind

_FIELD = re.compile(r"\s*(\w+)\s*:\s*(.*)")


def _fields(lines: list[tuple[int, str]]) -> dict[str, str]:
    matches = (_FIELD.fullmatch(text) for _, text in lines)
    return {match[1].lower(): match[2].strip() for match in matches if match}


def recognise(contents: Contents) -> bool:
    return "cancer_study_identifier" in _fields(contents.head.lines)


def read(contents: Contents) -> None:
    fields = _fields(list(contents.file.lines()))
    if "case_list_ids" in fields:
        if fields.get("stable_id", "").endswith("_sequenced"):
            contents.study_wide = Hint(profiled=fields["case_list_ids"].split())
    elif "data_filename" in fields:
        hint = _hint(fields)
        contents.references.append(Reference(fields["data_filename"], hint, must_exist=hint.kind is not None))
    elif "reference_genome" in fields:
        contents.study_wide = Hint(build=fields["reference_genome"])


def _hint(fields: dict[str, str]) -> Hint:
    datatype = fields.get("datatype", "").upper()
    if datatype == "SEG":
        return Hint(Kind.SEGMENTS, build=fields.get("reference_genome_id"))
    if datatype == "MAF":
        if fields.get("genetic_alteration_type", "").upper() == "MUTATION_UNCALLED":
            return Hint(not_read="its meta file says that these are not calls")
        return Hint(Kind.MUTATIONS)
    return Hint()
