"""The sample sheet and manifest of a GDC download."""

from primarysite.formats.contents import Contents, Hint, Reference
from primarysite.formats.header import Header
from primarysite.formats.rows import rows_below
from primarysite.genome.barcodes import barcode
from primarysite.genome.oncotree import facts_of_project


def _is_sheet(header: Header) -> bool:
    return all(header.has(name) for name in ("fileid", "filename", "caseid", "sampleid"))


def _is_manifest(header: Header) -> bool:
    return all(header.has(name) for name in ("id", "filename", "md5", "size"))


def recognise_sheet(contents: Contents) -> bool:
    return contents.head.header(_is_sheet) is not None


def recognise_manifest(contents: Contents) -> bool:
    return contents.head.header(_is_manifest) is not None


def read_manifest(contents: Contents) -> None:
    header = contents.head.header(_is_manifest)
    assert header
    for line, cells in rows_below(contents, header):
        row = dict(zip(header.keys, cells, strict=False))
        name = f"{row.get('id')}/{row.get('filename', '').rpartition('/')[2]}"
        contents.references.append(Reference(name, Hint(md5=row.get("md5", "").lower() or None), line))


def read_sheet(contents: Contents) -> None:
    """Only the samples whose files are in the input are stored."""
    header = contents.head.header(_is_sheet)
    assert header
    for line, cells in rows_below(contents, header):
        row = dict(zip(header.keys, cells, strict=False))
        sample = _sample_of(row)
        if not sample.get("sampleid"):
            contents.problem(line, "Sample ID is empty.")
            continue
        hint = Hint(build="hg38", samples=[sample["sampleid"]], is_one_aliquot=True, facts=_facts(sample))
        contents.references.append(Reference(f"{row.get('fileid')}/{row.get('filename')}", hint, line))


def _sample_of(row: dict[str, str]) -> dict[str, str]:
    """A file of a tumour and its normal lists both, in either order; the file is the tumour's."""
    lists = {column: [value.strip() for value in cell.split(",")] for column, cell in row.items()}
    tissues = lists.get("tissuetype") or lists.get("sampletype") or [""]
    position = next((nth for nth, tissue in enumerate(tissues) if "normal" not in tissue.lower()), 0)
    return {column: values[min(position, len(values) - 1)] for column, values in lists.items()}


def _facts(sample: dict[str, str]) -> dict[str, str]:
    facts = {"patient_id": sample.get("caseid", ""), **facts_of_project(sample.get("projectid", ""))}
    if not barcode(sample["sampleid"]):
        is_normal = sample.get("tissuetype", "").lower() == "normal"
        facts["sample_type"] = (
            "normal" if is_normal else sample.get("tumordescriptor", sample.get("sampletype", ""))
        )
    return facts
