"""A cohort as files. Whoever asks writes them, since a worker may be on another machine."""

from pathlib import Path
from typing import Any

from sqlalchemy import Engine

from primarysite.errors import PrimarysiteError
from primarysite.exports import matrices, rows
from primarysite.genome.builds import build_named, build_word_in
from primarysite.jobs.frozen_cohort import MATRIX_KINDS, FrozenCohort
from primarysite.measurements import ROW_KINDS, Kind
from primarysite.whole_files import whole_or_not
from primarysite.wording import some

_TEXT = {".maf": (Kind.MUTATIONS, rows.write_maf), ".seg": (Kind.SEGMENTS, rows.write_seg)}


def export(
    engine: Engine, reference: str, path: Path, kind: str | None = None, force: bool = False
) -> dict[str, Any]:
    """The path's ending chooses the format. Without one it is a folder, with a Parquet file for each kind."""
    cohort = FrozenCohort(engine, reference)
    if path.suffix and not path.is_dir():
        wanted: dict[Path, str | None] = {path: _kind_for(cohort, path, kind)}
    else:
        kinds = [kind] if kind else cohort.kinds
        wanted = {path / "samples.parquet": None} | {path / f"{own}.parquet": own for own in kinds}
    if not force and (taken := [own for own in wanted if own.exists()]):
        raise PrimarysiteError(f"{taken[0]} exists. --force overwrites it.")
    chosen = {file: _of_one_build(cohort.assays(own), file) if own else None for file, own in wanted.items()}
    cohort.record_export([own or "samples" for own in wanted.values()])
    for file, assays in chosen.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        with whole_or_not(file) as draft:
            _write(cohort, draft, _ending(file), assays)
    return {"cohort": cohort.name, "files": [_described(cohort, *pair) for pair in chosen.items()]}


def _ending(path: Path) -> str:
    plain = Path(path.name.removesuffix(".gz")).suffix.lower()
    return plain if plain in _TEXT else path.suffix.lower()


def _kind_for(cohort: FrozenCohort, path: Path, kind: str | None) -> str:
    ending = _ending(path)
    holds = {".parquet": list(Kind), ".h5ad": MATRIX_KINDS} | {end: [own] for end, (own, _) in _TEXT.items()}
    if ending not in holds:
        raise PrimarysiteError(f"{path} must end in {', '.join(holds)}, or be a folder.")
    if kind and kind not in holds[ending]:
        raise PrimarysiteError(f"A {ending} file cannot hold {kind}, but {', '.join(holds[ending])}.")
    fitting = [kind] if kind else [own for own in holds[ending] if own in cohort.kinds]
    if len(fitting) != 1:
        advice = "Choose one with --kind." if fitting else f"A {ending} file holds none of them."
        raise PrimarysiteError(f"{cohort.name} has {', '.join(cohort.kinds) or 'no assays'}. {advice}")
    return fitting[0]


def _of_one_build(assays: rows.Named, path: Path) -> rows.Named:
    """IGV and maftools draw all rows on one genome, so a word in the file's name must choose it."""
    if _ending(path) not in _TEXT:
        return assays
    builds = sorted({str(assay.build) for assay in assays.values()})
    word = build_word_in(path.name)
    if word is None and len(builds) == 1:
        return assays
    if (build := build_named(word or "")) not in builds:
        raise PrimarysiteError(
            f"The samples are on {some(builds)}. Name the file for the build to write, as in "
            f"cohort.{builds[0]}{_ending(path)}."
        )
    return {name: assay for name, assay in assays.items() if assay.build == build}


def _write(cohort: FrozenCohort, path: Path, ending: str, assays: rows.Named | None) -> None:
    if assays is None:
        cohort.facts().to_parquet(path)
    elif ending in _TEXT:
        _TEXT[ending][1](path, assays, cohort.source)
    elif ending == ".h5ad":
        matrices.write_anndata(path, assays, cohort.source, cohort.facts())
    else:
        is_rows = next(iter(assays.values())).kind in ROW_KINDS
        (rows if is_rows else matrices).write_parquet(path, assays, cohort.source)


def _described(cohort: FrozenCohort, path: Path, assays: rows.Named | None) -> dict[str, Any]:
    listed = list((assays or {}).values())
    return {
        "file": str(path),
        "kind": listed[0].kind if listed else None,
        "samples": len(assays or cohort.samples),
        "builds": sorted({assay.build for assay in listed if assay.build}),
        "unit": listed[0].unit if listed else None,
    }
