"""Deleting all that is stored of some samples, in whichever tables there are."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    Text,
    cast,
    delete,
    func,
    literal,
    or_,
    select,
    text,
    tuple_,
    update,
)
from sqlalchemy.dialects.postgresql import array

from primarysite.genome.barcodes import is_global
from primarysite.store import erased, jobs, sources, uploads
from primarysite.store.database import AnyRow, is_in
from primarysite.store.erased import SampleRef
from primarysite.store.tables import Base, blobs
from primarysite.store.tables.audit import Erased
from primarysite.store.tables.automation import Event
from primarysite.store.tables.data import Assay
from primarysite.store.tables.jobs import LIVE_STATES, LOADING_KINDS, Job
from primarysite.store.tables.sources import Correction

_STAND_IN = "[erased]"
# A retry needs these, and a short id such as 1 could be mistaken in them.
_NAMES = ("cohort", "dataset", "model", "name", "recipe", "selection", "settings")


def rows_of(
    table: Table, samples: Collection[SampleRef], assays: Sequence[int], patients: Collection[str]
) -> list[ColumnElement[bool]]:
    """The ways in which a row of the table may belong to them."""
    ways = [erased.is_among(table.c, samples)] if {"dataset_id", "sample_id"} <= set(table.c.keys()) else []
    if "assay_id" in table.c:
        ways.append(is_in(table.c.assay_id, assays))
    if "patient_key" in table.c and patients:
        ways.append(table.c.patient_key.in_(patients))
    return ways


def samples(connection: Connection, samples: Collection[SampleRef], patients: Collection[str]) -> None:
    assays = list(connection.scalars(select(Assay.id).where(erased.is_among(Assay, samples))))
    for table in reversed(Base.metadata.sorted_tables):
        for way in rows_of(table, samples, assays, patients):
            _delete(connection, table, way)


def _delete(connection: Connection, table: Table, condition: ColumnElement[bool]) -> None:
    """With the rows that refer to them."""
    if connection.scalar(select(literal(True)).select_from(table).where(condition).limit(1)) is None:
        return
    for other in reversed(Base.metadata.sorted_tables):
        for key in other.foreign_key_constraints:
            # Rows that name the sample or its assay themselves are gone already.
            if key.referred_table is table and other is not table and table.name not in ("sample", "assay"):
                doomed = select(*(part.column for part in key.elements)).where(condition)
                _delete(connection, other, tuple_(*key.columns).in_(doomed))
    connection.execute(delete(table).where(condition))


def cancel_jobs(connection: Connection, dataset_ids: Sequence[int]) -> list[int]:
    """Those that may have read the samples already. Ingests go on, and leave them out as they publish."""
    is_reading = (
        Job.state.in_(LIVE_STATES) & Job.kind.not_in(LOADING_KINDS) & Job.dataset_ids.overlap(dataset_ids)
    )
    live = list(connection.scalars(select(Job.id).where(is_reading).order_by(Job.id).with_for_update()))
    for job_id in live:
        jobs.cancel_if_live(connection, job_id)
    return live


def traces(connection: Connection, facts: Sequence[Mapping[Any, Any]]) -> None:
    """What holds the samples among others, or only names them."""
    withdrawn = select(func.encode(Erased.digest, "hex"))
    connection.execute(delete(blobs.bundles).where(blobs.bundles.c.key.in_(withdrawn)))
    dataset_ids = sorted({own["dataset_id"] for own in facts})
    caches(connection, dataset_ids)
    ids = {own[column] for own in facts for column in ("sample_id", "patient_id")}
    _scrub(connection, ids, dataset_ids)
    _scrub(connection, list(filter(is_global, ids)), None)  # Elsewhere, any other id may be a stranger's.
    for own in facts:
        sources.forget(connection, own["dataset_id"], [own["sample_id"]], [own["patient_id"]])
    # The planner's statistics keep sample values.
    named = [
        str(table)
        for table in Base.metadata.sorted_tables
        if {"sample_id", "patient_key"} & set(table.c.keys())
    ]
    connection.execute(text(f"ANALYZE (SKIP_LOCKED) {', '.join(named)}"))


def caches(connection: Connection, dataset_ids: Sequence[int]) -> None:
    """And the uploads that are kept for a retry. A live job's go when it ends."""
    # Parts hand their results on as WORD/JOB/..., and jobs on other datasets still need theirs.
    unrelated = select(cast(Job.id, Text)).where(~Job.dataset_ids.overlap(dataset_ids))
    connection.execute(
        delete(blobs.cache).where(func.split_part(blobs.cache.c.key, "/", 2).not_in(unrelated))
    )
    uploads.drop_all_but_live(connection)


def _scrub(connection: Connection, ids: Collection[str], dataset_ids: Sequence[int] | None) -> None:
    """From what is said of these datasets, or of any."""
    if not ids:
        return
    longest_first = map(re.escape, sorted(ids, key=len, reverse=True))
    pattern = re.compile(rf"(?<![^\W_])(?<!@)({'|'.join(longest_first)})(?![^\W_])")
    # JSON may escape the rest of an id.
    stems = {max(re.split("[^A-Za-z0-9-]", own), key=len) for own in ids}

    def naming(table: Any, *columns: Any) -> Sequence[AnyRow]:
        query = select(table.id, *columns).where(
            or_(*(func.strpos(func.concat(*columns), own) > 0 for own in stems))
        )
        own = array([table.dataset_id]) if table is Correction else table.dataset_ids
        query = query.where(Job.state.not_in(LIVE_STATES)) if table is Job else query
        return connection.execute(
            query if dataset_ids is None else query.where(own.overlap(dataset_ids))
        ).all()

    for job in naming(Job, Job.parameters, Job.result, Job.error):
        given = {key: _scrubbed(own, pattern) for key, own in job.parameters.items() if key not in _NAMES}
        old = {"parameters": job.parameters, "result": job.result, "error": job.error}
        new = _scrubbed(old, pattern) | {"parameters": job.parameters | given}
        if changed := {key: own for key, own in new.items() if own != old[key]}:
            connection.execute(update(Job).where(Job.id == job.id).values(changed))
    for table, column in ((Event, Event.message), (Correction, Correction.reason)):
        for row_id, words in naming(table, column):
            connection.execute(update(table).filter_by(id=row_id).values({column: _scrubbed(words, pattern)}))


def _scrubbed(value: Any, pattern: re.Pattern[str]) -> Any:
    if isinstance(value, dict):
        return {_scrubbed(key, pattern): _scrubbed(own, pattern) for key, own in value.items()}
    if isinstance(value, list):
        return [_scrubbed(own, pattern) for own in value]
    return pattern.sub(_STAND_IN, value) if isinstance(value, str) else value
