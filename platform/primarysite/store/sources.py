"""Sources, and what their syncs remember."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Text, delete, func, literal, or_, select, update
from sqlalchemy.dialects.postgresql import ARRAY, insert

from primarysite.errors import NotFoundError
from primarysite.store import bulk
from primarysite.store.database import AnyRow, is_in
from primarysite.store.tables.base import Json
from primarysite.store.tables.data import Dataset
from primarysite.store.tables.jobs import LIVE_STATES, Job
from primarysite.store.tables.sources import Source, SourceFile, SourceItem
from primarysite.wording import quoted, some


def find(connection: Connection, name: str) -> AnyRow | None:
    return connection.execute(select(Source, Dataset.name).join(Dataset).where(Dataset.name == name)).first()


def named(connection: Connection, name: str) -> AnyRow:
    if (source := find(connection, name)) is None:
        known = some(connection.scalars(select(Dataset.name).join(Source).order_by(Dataset.name)), 10)
        raise NotFoundError(
            f"There is no source {quoted(name)}." + (f" There are: {known}." if known else "")
        )
    return source


def add(connection: Connection, dataset_id: int, type_name: str, settings: Json) -> bool:
    """False if the dataset has one already."""
    statement = insert(Source).values(dataset_id=dataset_id, type=type_name, settings=settings)
    return bool(connection.scalar(statement.on_conflict_do_nothing().returning(Source.dataset_id)))


def change(connection: Connection, dataset_id: int, **values: Any) -> None:
    connection.execute(update(Source).filter_by(dataset_id=dataset_id).values(values))


def mark_good(connection: Connection, dataset_id: int, published: str | None) -> None:
    change(connection, dataset_id, published=published, held=None, last_good_sync_at=func.now())


def remove(connection: Connection, dataset_id: int) -> None:
    connection.execute(delete(Source).filter_by(dataset_id=dataset_id))


def live_syncs(connection: Connection, dataset_id: int) -> Sequence[AnyRow]:
    is_own = (Job.kind == "sync") & Job.state.in_(LIVE_STATES) & Job.dataset_ids.contains([dataset_id])
    return connection.execute(select(Job.id, Job.state, Job.parameters).where(is_own).order_by(Job.id)).all()


def versions(connection: Connection, dataset_id: int) -> dict[str, AnyRow]:
    """Of each item that was read: `version`, `checksum`, `not_read` and `assay_ids`."""
    own = SourceItem
    columns = select(own.key, own.version, own.checksum, own.not_read, own.assay_ids)
    return {row.key: row for row in connection.execute(columns.filter_by(dataset_id=dataset_id))}


def statements(connection: Connection, dataset_id: int) -> dict[str, AnyRow]:
    """The `samples`, `patients` and `pipelines` of the items that state any."""
    stated = (SourceItem.samples, SourceItem.patients, SourceItem.pipelines)
    query = select(SourceItem.key, *stated).filter_by(dataset_id=dataset_id)
    return {row.key: row for row in connection.execute(query.where(or_(*(own != {} for own in stated))))}


def files(connection: Connection, dataset_id: int, item: str) -> dict[str, Json]:
    own = SourceFile
    columns = select(own.name_digest, own.stamp, own.checksum, own.context, own.subjects, own.assay_ids)
    rows = connection.execute(columns.filter_by(dataset_id=dataset_id, item=item))
    fields = list(rows.keys())[1:]
    return {row[0]: dict(zip(fields, row[1:], strict=True)) for row in rows}


def remember(connection: Connection, dataset_id: int, read: Sequence[Json]) -> None:
    statement = insert(SourceItem)
    fresh = {name: statement.excluded[name] for name in read[0] if name != "key"}
    connection.execute(
        statement.on_conflict_do_update(index_elements=["dataset_id", "key"], set_=fresh),
        [{"dataset_id": dataset_id, **item} for item in read],
    )


def remember_version(connection: Connection, dataset_id: int, key: str, version: str | None) -> None:
    connection.execute(update(SourceItem).filter_by(dataset_id=dataset_id, key=key).values(version=version))


def remember_files(
    connection: Connection, dataset_id: int, item: str, changed: Mapping[str, Json], gone: Collection[str]
) -> None:
    outdated = is_in(SourceFile.name_digest, [*changed, *gone])
    connection.execute(delete(SourceFile).filter_by(dataset_id=dataset_id, item=item).where(outdated))
    rows = [{"name_digest": key, **own} for key, own in changed.items()]
    bulk.copy_rows(connection, SourceFile.__table__, rows, dataset_id=dataset_id, item=item)


def drop_items(connection: Connection, dataset_id: int, keys: Collection[str]) -> None:
    connection.execute(delete(SourceItem).filter_by(dataset_id=dataset_id).where(is_in(SourceItem.key, keys)))


def forget(
    connection: Connection, dataset_id: int, samples: Collection[str], patients: Collection[str]
) -> None:
    """Remove what syncs remember of them. Their files are not fetched again for it."""
    own, theirs = (literal(list(ids), ARRAY(Text)) for ids in (samples, patients))
    connection.execute(
        update(SourceItem)
        .filter_by(dataset_id=dataset_id)
        .where(SourceItem.samples.has_any(own) | SourceItem.patients.has_any(theirs))
        .values(samples=SourceItem.samples.op("-")(own), patients=SourceItem.patients.op("-")(theirs))
    )
