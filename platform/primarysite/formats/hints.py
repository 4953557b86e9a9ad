"""Passing what sheets and metadata say of other files on to those files."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields, replace

from primarysite.formats import sheet
from primarysite.formats.contents import Contents, Hint, Reference
from primarysite.formats.files import plain_name
from primarysite.measurements import Kind
from primarysite.wording import some


def pass_on_hints(files: Sequence[Contents]) -> None:
    by_name: dict[str, list[Contents]] = defaultdict(list)
    for contents in files:
        by_name[contents.file.plain_name].append(contents)
    for source in files:
        for reference in source.references:
            if target := _find(source, reference, by_name.get(plain_name(reference.file_name), [])):
                _apply(source, reference, target)
    for source in files:
        if source.study_wide:
            study = source.file.folder.removesuffix("case_lists").rstrip("/") or "."
            for target in files:
                if target.file.folder == study and target.hint.kind:
                    hint = source.study_wide
                    _add(target.hint, hint if target.hint.kind == Kind.MUTATIONS else Hint(build=hint.build))


def _find(source: Contents, reference: Reference, namesakes: list[Contents]) -> Contents | None:
    written = posixpath.normpath(reference.file_name.replace("\\", "/"))
    folder = posixpath.dirname(written)
    beside = posixpath.normpath(posixpath.join(source.file.folder, folder))
    exact = [contents for contents in namesakes if posixpath.normpath(contents.file.folder) == beside]
    if not exact and not reference.must_exist:
        tails = [found for found in namesakes if folder and f"/{found.file.folder}".endswith(f"/{folder}")]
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
