"""Joining what several files say of the same assays, samples and panels."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from primarysite.errors import InputError
from primarysite.formats import sheet
from primarysite.formats.contents import Contents
from primarysite.formats.gather_matrix import Parts, common_axis
from primarysite.formats.identity import assays_in
from primarysite.formats.options import ReadOptions
from primarysite.genome.barcodes import barcode, sample_and_aliquot
from primarysite.genome.facts import Stated
from primarysite.genome.panels import Panels
from primarysite.measurements import ROW_KINDS, Assay, Kind
from primarysite.wording import some


def join_panels(files: list[Contents], options: ReadOptions, known: Panels) -> tuple[Panels, dict[str, str]]:
    """All panels, and new names for those of the input whose name already means other genes."""
    given = {name: genes for contents in files for name, genes in contents.panels.items()}
    if options.panel and options.panel_genes:
        given[options.panel.upper()] = frozenset(options.panel_genes)
    renamed = {
        name: f"{name}-{hashlib.sha256(' '.join(sorted(genes)).encode()).hexdigest()[:6].upper()}"
        for name, genes in given.items()
        if known.get(name, genes) != genes
    }
    return {**known, **{renamed.get(name, name): genes for name, genes in given.items()}}, renamed


def join_parts(files: list[Contents], renamed_panels: Mapping[str, str]) -> dict[Assay, Parts]:
    joined: dict[Assay, Parts] = defaultdict(list)
    for contents in files:
        if contents.problems or contents.not_read or not (contents.parts or contents.assayed):
            continue
        try:
            for assay, part in assays_in(contents):
                joined[assay].append((contents, part))
        except InputError as error:
            contents.problems.append(error)

    _keep_most_processed(joined)
    for assay, parts in joined.items():
        if assay.kind == Kind.MUTATIONS and len(parts) > 1:
            _refuse_namesakes(parts)

    def completed(assay: Assay, parts: Parts) -> Assay:
        return replace(
            assay,
            size=sum(part.size for _, part in parts) if assay.kind in ROW_KINDS else common_axis(parts).size,
            source_file=some(dict.fromkeys(contents.file.name for contents, _ in parts)),
            panel=renamed_panels.get((assay.panel or "").upper(), assay.panel),
        )

    return {completed(assay, parts): parts for assay, parts in joined.items() if parts}


def _keep_most_processed(joined: dict[Assay, Parts]) -> None:
    best: dict[tuple[str, Kind], int] = {}
    for assay, parts in joined.items():
        ranks = [contents.precedence for contents, _ in parts]
        best[assay.sample_id, assay.kind] = max(best.get((assay.sample_id, assay.kind), -1), *ranks)
    for assay, parts in joined.items():
        rank = best[assay.sample_id, assay.kind]
        for contents, _ in parts:
            if contents.precedence < rank:
                contents.name("Skipped samples whose processed values are in another file", [assay.sample_id])
        parts[:] = [(contents, part) for contents, part in parts if contents.precedence == rank]


def _refuse_namesakes(parts: Parts) -> None:
    """Two tumours' values clash and their segments overlap, but their calls would add up unnoticed."""
    first: dict[str, Contents] = {}
    for contents, part in parts:
        if part.written_id or contents.options.sample or contents.hint.samples:
            continue
        other = first.setdefault(contents.file.plain_name, contents).file
        if other.folder != contents.file.folder:
            contents.problem(
                None,
                f"carries no id, and has the same name as {other.name}. If they are one tumour, "
                "pass --sample ID. If not, rename them or list them in a sheet's column `file`.",
            )


def join_facts(
    files: list[Contents], assays: list[Assay], options: ReadOptions, renamed_panels: Mapping[str, str]
) -> tuple[dict[str, Stated], dict[str, Stated]]:
    """What is stated of each sample, and of each patient."""
    samples: dict[str, Stated] = {assay.sample_id: {} for assay in assays}
    patients: dict[str, Stated] = {}
    only = sample_and_aliquot(options.sample)[0] if options.sample else None
    for contents in files:
        for name, stated in contents.samples.items():
            code = barcode(name)
            is_patient = code is not None and code.code is None and name not in samples
            if only in (None, name) or is_patient:
                _merge(contents, name, patients if is_patient else samples, stated)
        for name, stated in contents.patients.items():
            _merge(contents, name, patients, stated)
    for stated in samples.values():
        if options.sex:
            stated.setdefault("sex", options.sex)
        if stated.get("panel", "").upper() in renamed_panels:
            stated["panel"] = renamed_panels[stated["panel"].upper()]
    return samples, patients


def _merge(contents: Contents, name: str, known: dict[str, Stated], stated: Stated) -> None:
    if fault := sheet.merge(name, known.setdefault(name, {}), stated):
        contents.problem(None, fault.replace(" before.", " in another file."))
