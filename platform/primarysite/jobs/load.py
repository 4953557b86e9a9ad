"""Copying the assays of an input into the database, where they stay invisible until published."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import pyarrow as pa
from sqlalchemy import FromClause

from primarysite.features import gene_copy_number
from primarysite.formats.axis import Axis
from primarysite.formats.intake import Intake
from primarysite.genome.feature_lists import digest_of
from primarysite.jobs.context import Context
from primarysite.measurements import ROW_KINDS, VALUES_PER_BATCH, Assay, Kind
from primarysite.parallel import THREADS, ordered_map
from primarysite.store import bulk, layouts, matrices, rows
from primarysite.store.database import transaction
from primarysite.store.tables import data

Step = Callable[[], list[Assay] | None]


def load(job: Context, intake: Intake) -> list[Assay]:
    steps = [
        *_read_steps(job, intake),
        *(_derived_steps(job, intake) if job.parameters.get("derive_genes") else []),
    ]
    stored: list[Assay] = []
    # One thread more than cores, since each waits for the server half of the time.
    pool = ThreadPoolExecutor(THREADS + 1)
    try:
        for done, batch in enumerate(pool.map(lambda step: step(), steps), 1):
            stored += batch or []
            job.progress("storing", done / len(steps))
    finally:
        pool.shutdown(cancel_futures=True)
    _analyze(job, stored)
    return stored


def _index_steps(job: Context, layout_ids: dict[bytes, int]) -> list[Step]:
    return [partial(layouts.index_layout, job.engine, layout_id) for layout_id in set(layout_ids.values())]


def _read_steps(job: Context, intake: Intake) -> list[Step]:
    engine, dataset_id = job.engine, job.parameters["dataset_id"]
    batches = list(intake.batches())
    layout_ids = layouts.layouts_for(
        engine, [intake.axis(own[0]) for own in batches if own[0].kind not in ROW_KINDS]
    )

    @lru_cache(maxsize=THREADS + 1)  # Batches with the same features follow one another.
    def placement(axis: Axis) -> layouts.Placement:
        return layouts.placement(engine, axis, layout_ids[axis.digest])

    def store(batch: list[Assay]) -> list[Assay]:
        if batch[0].kind in ROW_KINDS:
            return rows.store_rows(engine, dataset_id, batch, intake.rows(batch))
        return matrices.store_matrix(
            engine, dataset_id, batch, intake.values(batch), placement(intake.axis(batch[0]))
        )

    return [*_index_steps(job, layout_ids), *(partial(store, batch) for batch in batches)]


@dataclass(frozen=True)
class _Genes:
    features: pa.Array
    size: int
    digest: bytes


def _derived_steps(job: Context, intake: Intake) -> Iterator[Step]:
    measured = {assay.sample_id for assay in intake.assays if assay.kind == Kind.GENE_COPY_NUMBER}
    by_build: dict[str, list[Assay]] = defaultdict(list)
    for assay in intake.assays:
        if assay.kind == Kind.SEGMENTS and assay.sample_id not in measured:
            by_build[assay.build or ""].append(assay)

    def store(batch: list[Assay], placement: layouts.Placement, size: int) -> list[Assay]:
        ratios = gene_copy_number.gene_log2_ratios(batch, intake.rows(batch, gene_copy_number.COLUMNS))
        described = {
            "kind": Kind.GENE_COPY_NUMBER,
            "unit": "log2_ratio",
            "platform": "segments",
            "size": size,
        }
        derived = [replace(assay, **described) for assay in batch]  # type: ignore[arg-type]
        return matrices.store_matrix(job.engine, job.parameters["dataset_id"], derived, ratios, placement)

    for build, assays in by_build.items():
        symbols = pa.array(gene_copy_number.gene_symbols(build))
        genes = _Genes(symbols, len(symbols), digest_of(symbols))
        layout_ids = layouts.layouts_for(job.engine, [genes])
        yield from _index_steps(job, layout_ids)
        placement = layouts.placement(job.engine, genes, layout_ids[genes.digest])
        step = VALUES_PER_BATCH // genes.size
        for start in range(0, len(assays), step):
            yield partial(store, assays[start : start + step], placement, genes.size)


def _analyze(job: Context, stored: list[Assay]) -> None:
    added = Counter({data.Assay.__table__: len(stored)})
    for assay in stored:
        if assay.kind in ROW_KINDS:
            added[rows.TABLES[assay.kind]] += assay.size

    def analyze(table: FromClause) -> None:
        with transaction(job.engine) as connection:
            bulk.analyze_if_grown(connection, table, added[table])

    list(ordered_map(analyze, added))
