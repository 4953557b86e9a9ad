"""Sample sheets, and the clinical tables of cBioPortal and Xena."""

import re

from primarysite.formats import sheet_values
from primarysite.formats.contents import Contents, Hint, NotReadError, Reference
from primarysite.formats.header import MISSING, Header, key
from primarysite.formats.matrix_columns import LONG_TABLE, is_number, names_below
from primarysite.formats.rows import rows_below
from primarysite.genome.barcodes import SAMPLE_TYPES, barcode, sample_and_aliquot
from primarysite.genome.facts import NOT_TUMOURS, TCGA_TYPES, Stated
from primarysite.genome.oncotree import type_of_oncotree
from primarysite.measurements import USABLE_ID, is_usable_id
from primarysite.wording import quoted

COLUMNS = {
    "sample_id": "sampleid tumorsamplebarcode sample samplename samplebarcode sampleidentifier",
    "patient_id": "patientid patient bcrpatientbarcode caseid patientidentifier",
    "cancer_type": "cancertype cancertypeabbreviation tumortype tumourtype",
    "sample_type": "sampletype",
    "histology": "histology histologicaltype cancertypedetailed",
    "sex": "sex gender sexatbirth genderdemographic sexatbirthdemographic",
    "age": "age ageatdiagnosis ageatinitialpathologicdiagnosis",
    "panel": "panel genepanel",
    "biopsy_site": "biopsysite metastaticsite",
    "file": "file files filename",
    "survival_days": "survivaldays ostime osdays",
    "survival_months": "survivalmonths osmonths",
    "survival_event": "survivalevent osstatus os",
}
MOST_COLUMNS = 2000
_FEATURE_TITLES = "gene geneid genename genesymbol symbol entrezgeneid probe probeid mirna mirnaid feature"
_OTHER_PROFILES = {"cna", "gistic", "log2cna", "structural_variants", "fusion"}


def is_surely_header(header: Header) -> bool:
    """It has an id and another of our columns."""
    has_id = header.has(COLUMNS["sample_id"]) or header.has(COLUMNS["patient_id"])
    return has_id and sum(header.has(spellings) for spellings in COLUMNS.values()) > 1


def _is_header(header: Header) -> bool:
    if header.has("hugosymbol site1hugosymbol svstatus"):
        return False  # Fusions and structural variants.
    if header.has("startdate") and header.has("eventtype"):
        return False  # cBioPortal's timelines.
    is_alone = key(header.text) == "sampleid"
    return (
        is_surely_header(header) or is_alone or (header.has("sampleid patientid") and header.separator != " ")
    )


def recognise(contents: Contents) -> bool:
    return contents.head.header(_is_header) is not None


def read(contents: Contents) -> None:
    header = contents.head.header(_is_header)
    assert header
    names = _column_names(header)
    if {"status", "prediction_set"} <= set(names) or {"probability", "model"} <= set(names):
        # A model's calls are never labels.
        names = ["predicted_type" if name == "cancer_type" else name for name in names]
    if _is_panel_matrix(contents, header, names):
        names = [{"sample_id": "sample_id", "mutations": "panel"}.get(name, "") for name in names]
    # With a column of features and none of ours, a sample's second row shows it to be no sheet.
    may_be_long = header.has(_FEATURE_TITLES) and not is_surely_header(header)
    for rows, (line, row) in enumerate(rows_below(contents, header), 1):
        add_row(contents, line, {name: cell for name, cell in zip(names, row, strict=False) if name})
        contents.check_patience()
        if may_be_long and not contents.problems and rows > len(contents.samples) + len(contents.patients):
            contents.samples, contents.patients = {}, {}
            raise NotReadError(LONG_TABLE)
    if not (contents.samples or contents.patients or contents.problems):
        raise contents.file.error("has a header but no samples.", header.line)


def _is_panel_matrix(contents: Contents, header: Header, names: list[str]) -> bool:
    """cBioPortal's table of each sample's panel, with a column for each profile."""
    if "mutations" not in names:
        return False
    are_counts = any(map(is_number, names_below(header, names.index("mutations"))))
    others = set(names) - {"", "sample_id", "mutations"}
    has_profiles = not others or not others.isdisjoint(_OTHER_PROFILES)
    return contents.hint.is_panel_matrix or (has_profiles and not are_counts and not is_surely_header(header))


def _column_names(header: Header) -> list[str]:
    file = header.head.file
    if len(header.names) > MOST_COLUMNS:
        raise file.error(f"has more than {MOST_COLUMNS:,} columns, too many for a sample sheet.", header.line)
    names = [sheet_values.attribute_name(title) for title in header.names]
    for name, position in header.positions(COLUMNS).items():
        names[position] = name
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise file.error(f"has two columns named {quoted(twice)}. Remove one.", header.line)
    return names


def add_row(contents: Contents, line: int, cells: dict[str, str]) -> None:
    stated = _values(contents, line, cells)
    column = "sample_id" if "sample_id" in cells or "patient_id" not in stated else "patient_id"
    written_id = stated.pop(column, None)
    if written_id is None or not is_usable_id(written_id):
        empty = f"is {cells[column]}, which stands for a missing value" if cells.get(column) else "is empty"
        wrong = empty if written_id is None else f"is not {USABLE_ID}"
        contents.problem(line, f"{column} {wrong}.")
        return
    name, _ = sample_and_aliquot(written_id)
    for file_name in filter(None, re.split(r"\s*[;,]\s*", stated.pop("file", ""))):
        contents.references.append(Reference(file_name, Hint(samples=[written_id]), line))
    if barcode(name):
        stated.pop("patient_id", None)  # The barcode says.
    if fault := _against_barcode(name, stated):
        contents.problem(line, fault)
    known = (contents.samples if column == "sample_id" else contents.patients).setdefault(name, {})
    if fault := merge(name, known, stated):
        contents.problem(line, fault)


def merge(name: str, known: Stated, stated: Stated) -> str | None:
    """Add `stated` to `known`, and describe the first contradiction."""
    for column, value in stated.items():
        earlier = known.setdefault(column, value)
        if column in COLUMNS and str(earlier).lower() != str(value).lower():
            return f"{name} has {column} {quoted(value)} here, but {quoted(earlier)} before."
    return None


def _values(contents: Contents, line: int, cells: dict[str, str]) -> Stated:
    stated: Stated = {}
    for column, text in cells.items():
        try:
            if text not in MISSING and (value := sheet_values.parsed(column, text)) is not None:
                stated[column] = value
        except ValueError as fault:
            contents.problem(line, f"{column} {quoted(text)} {fault}.")
    if "patient_id" in stated:
        stated["patient_id"], _ = sample_and_aliquot(stated["patient_id"])
    if "oncotree_code" in stated and stated.get("cancer_type", "").upper() not in TCGA_TYPES:
        if "cancer_type" in stated:
            stated["reported_cancer_type"] = stated["cancer_type"]
        stated["cancer_type"] = type_of_oncotree(stated["oncotree_code"])
    if "survival_months" in stated:
        stated.setdefault(
            "survival_days", round(stated.pop("survival_months") * sheet_values.DAYS_PER_MONTH, 1)
        )
    if not sheet_values.is_known_sample_type(stated.get("sample_type", "primary")):
        contents.name("Sample types that we do not know, taken for tumours", [stated["sample_type"]])
    return stated


def _against_barcode(name: str, stated: Stated) -> str | None:
    code = barcode(name)
    coded = SAMPLE_TYPES.get(code.code or "") if code else None
    if coded and "sample_type" in stated and (coded in NOT_TUMOURS) != (stated["sample_type"] in NOT_TUMOURS):
        return f"{name} is {stated['sample_type']} here, but its barcode says {coded}."
    return None
