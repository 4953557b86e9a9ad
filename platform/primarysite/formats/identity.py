"""Whose values a file holds: from the ids in it to samples and aliquots."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from primarysite.formats.contents import Contents, Part
from primarysite.genome.barcodes import barcode, sample_and_aliquot
from primarysite.genome.builds import BUILDS
from primarysite.measurements import Assay, Kind
from primarysite.wording import some

_GENERIC = re.compile(
    r"tumou?r(_?sample)?|normal|sample|t|somatic|unknown|none|case|quant|readspergene|abundance|counts?|results?|output"
    r"|mutations|variants|calls|segments|data",
    re.IGNORECASE,
)
# These tools write one folder a sample, with the same file names in each.
_NAMED_BY_FOLDER = re.compile("quant|abundance|ReadsPerGene|counts?")


def assays_in(contents: Contents) -> Iterator[tuple[Assay, Part]]:
    """Each part, with the assay that it belongs to. Parts with equal assays are merged."""
    owners = (
        [contents.options.sample] if contents.options.sample else list(dict.fromkeys(contents.hint.samples))
    )
    parts = _with_empty_parts(contents, owners)
    if not parts:
        contents.problem(contents.last_head_line, _no_rows(contents))
        return
    written = {sample_and_aliquot(part.written_id)[0] for part in parts if part.written_id}
    if contents.options.sample and len(written) > 1:
        contents.problem(None, f"holds several samples ({some(sorted(written))}), but --sample names one.")
        return
    owner = owners[0] if len(owners) == 1 and len(written) <= 1 else None
    for part in parts:
        sample_id, aliquot = _owned(contents, part, owner) if owner else _unowned(contents, part)
        panel = contents.hint.panel or contents.options.panel if part.kind == Kind.MUTATIONS else None
        yield Assay(sample_id, part.kind, aliquot, 0, part.build, part.unit, part.platform, panel), part


def _with_empty_parts(contents: Contents, owners: list[str]) -> list[Part]:
    """A sample that a file of calls is known to cover, and has no row for, has no mutation."""
    if contents.assayed != Kind.MUTATIONS:
        return contents.parts
    covered = contents.hint.profiled + (owners if len(owners) > 1 or not contents.parts else [])
    found = {sample_and_aliquot(part.written_id)[0] for part in contents.parts if part.written_id}
    without_calls = [name for name in dict.fromkeys(covered) if sample_and_aliquot(name)[0] not in found]
    if len(owners) > 1 and not found & {sample_and_aliquot(name)[0] for name in owners} and contents.parts:
        raise contents.file.error(f"is given to {some(owners)} by a sheet, but holds none of these ids.")
    # With no position to place, the build does not matter.
    build = next((part.build for part in contents.parts), contents.options.build or BUILDS[-1])
    empty = Part(None, Kind.MUTATIONS, 0, build)
    return contents.parts + [replace(empty, written_id=name) for name in without_calls]


def _owned(contents: Contents, part: Part, owner: str) -> tuple[str, str]:
    sample_id, aliquot = sample_and_aliquot(owner)
    own = barcode(part.written_id or "")
    if own and own.sample == sample_id:
        return sample_id, own.text
    if contents.hint.is_one_aliquot:
        return sample_id, part.written_id or f"{aliquot} {contents.file.plain_name}"
    return sample_id, aliquot


def _unowned(contents: Contents, part: Part) -> tuple[str, str]:
    name = part.written_id or contents.file.stem
    if part.written_id is None and _NAMED_BY_FOLDER.fullmatch(name):
        name = PurePosixPath(contents.file.folder).name or name
    if part.written_id is None and (accession := re.match(r"GSM\d+(?=_)", name)):
        name = accession[0]
    name = contents.hint.aliases.get(name, name)
    if _GENERIC.fullmatch(name):
        has_others = any(other.written_id != part.written_id for other in contents.parts)
        if has_others and not name.lower().startswith(("tumo", "normal")):
            return name, name
        # Unrelated tumours share such ids, so the file's content tells them apart.
        with contents.file.raw() as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()[:6]
        name = f"{contents.file.stem}-{name + '-' if has_others else ''}{digest}"
        contents.made_up_ids.add(name)
    return sample_and_aliquot(name)


def _no_rows(contents: Contents) -> str:
    if contents.assayed == Kind.MUTATIONS:
        return "has a header but no calls. If it is a tumour without mutations, name it with --sample."
    return "has a header but no values."
