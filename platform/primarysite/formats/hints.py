"""Passing what sheets and metadata say of other files on to those files."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import fields, replace

from primarysite.formats import sheet
from primarysite.formats.cbioportal import Z_SCORES
from primarysite.formats.contents import Contents, Hint, Reference
from primarysite.formats.files import plain_name
from primarysite.measurements import Kind
from primarysite.wording import some

Places = dict[tuple[str, str], list[Contents]]
"""Files by their nearest folder and their name: thousands may be called quant.sf."""


def _place(folder: str, name: str) -> tuple[str, str]:
    return posixpath.basename(posixpath.normpath(folder)), name


def _by_name(files: Sequence[Contents]) -> dict[str, list[Contents]]:
    by_name: dict[str, list[Contents]] = defaultdict(list)
    for contents in files:
        by_name[contents.file.plain_name].append(contents)
    return by_name


def pass_on_references(sources: Sequence[Contents], files: Sequence[Contents]) -> None:
    """What `sources` say of files by name."""
    by_name = _by_name(files)
    by_place: Places = defaultdict(list)
    for contents in files:
        by_place[_place(contents.file.folder, contents.file.plain_name)].append(contents)
    for source in sources:
        for reference in source.references:
            if target := _find(source, reference, by_name[plain_name(reference.file_name)], by_place):
                _apply(source, reference, target)


def pass_on_hints(files: Sequence[Contents]) -> None:
    """What files say of their whole study, or of the whole input."""
    for source in files:
        if source.study_wide:
            study = source.file.folder.removesuffix("case_lists").rstrip("/") or "."
            for target in files:
                if target.file.folder == study:
                    _apply_study(source.study_wide, target)
                elif target.file.folder == posixpath.normpath(f"{study}/normals") and target.file.says(
                    "zscores"
                ):
                    target.hint.not_read = Z_SCORES  # These have no meta file.
    _share_input_wide(files)
    _pass_over_by_products(_by_name(files))


def _apply_study(hint: Hint, target: Contents) -> None:
    for stated in target.samples.values():
        stated.update(hint.facts)
    if target.hint.kind:
        profiled = hint.profiled if target.hint.kind == Kind.MUTATIONS else []
        _add(target.hint, Hint(build=hint.build, profiled=profiled))


def _share_input_wide(files: Sequence[Contents]) -> None:
    """A title that two GEO series give to different samples names neither."""
    hints = [source.input_wide for source in files if source.input_wide]
    transcripts = {name: gene for hint in hints for name, gene in hint.transcripts.items()}
    uses = Counter(title for hint in hints for title in hint.aliases)
    aliases = {title: name for hint in hints for title, name in hint.aliases.items() if uses[title] == 1}
    for target in files:
        target.hint.transcripts, target.hint.aliases = transcripts, aliases


def _pass_over_by_products(by_name: dict[str, list[Contents]]) -> None:
    """Tools leave several tables of one result in a folder."""
    for name, namesakes in by_name.items():
        main = re.sub(r"\.(call|bintest)\.cns$", ".cns", name).replace(".isoforms.results", ".genes.results")
        folders = {other.file.folder for other in by_name.get(main, [])} if main != name else set()
        for contents in namesakes:
            if contents.file.folder in folders and not contents.file.is_named:
                contents.hint.not_read = "the same tool's main result lies beside it"


def _find(
    source: Contents, reference: Reference, namesakes: list[Contents], by_place: Places
) -> Contents | None:
    written = posixpath.normpath(reference.file_name.replace("\\", "/"))
    folder = posixpath.dirname(written)
    beside = posixpath.normpath(posixpath.join(source.file.folder, folder))
    near = by_place[_place(beside, plain_name(written))]
    exact = [contents for contents in near if posixpath.normpath(contents.file.folder) == beside]
    if not exact and not reference.is_beside:
        tails = [found for found in near if folder and f"/{found.file.folder}".endswith(f"/{folder}")]
        # GDC files are often moved out of their folders, and an absolute path may be another machine's.
        may_have_moved = not folder or folder.startswith("/") or not reference.hint.samples
        exact = tails or (namesakes if may_have_moved or reference.hint.is_one_aliquot else [])
    if len(exact) > 1:
        exact = [found for found in exact if found.file.name.endswith(posixpath.basename(written))] or exact
    if len(exact) > 1:
        names = some(contents.file.name for contents in exact)
        source.problem(reference.line, f"{written} could be any of {names}. Give its folder too.")
    elif not exact and reference.must_exist:
        source.problem(reference.line, f"names the data file {written}, which is not in the input.")
    elif not exact:
        source.name("Listed files that are not in the input", [plain_name(written)])
    return exact[0] if len(exact) == 1 else None


def _apply(source: Contents, reference: Reference, target: Contents) -> None:
    hint = reference.hint
    if not target.file.name.endswith(posixpath.basename(reference.file_name)):
        hint = replace(hint, md5=None)  # It was compressed or decompressed since.
    _add(target.hint, hint)
    if hint.facts:
        sheet.add_row(source, reference.line or 0, {"sample_id": hint.samples[0], **hint.facts})


def _add(known: Hint, more: Hint) -> None:
    for field in fields(Hint):
        old, new = getattr(known, field.name), getattr(more, field.name)
        if isinstance(old, list):
            old.extend(new)
        elif isinstance(old, dict):
            old.update(new)
        else:
            setattr(known, field.name, old or new)
