"""What a dataset's releases hold."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, func, select, true
from sqlalchemy.orm import InstrumentedAttribute

from primarysite.genome.facts import Namespace
from primarysite.genome.panels import Panels
from primarysite.measurements import Assay, Kind
from primarysite.store.database import AnyRow, is_in, tuples
from primarysite.store.tables import data
from primarysite.store.tables.base import Json
from primarysite.store.tables.data import Release, ReleaseAssay
from primarysite.store.tables.sources import ReleaseOrigin

_KINDS = {kind.value: kind for kind in Kind}  # Several times as fast as calling Kind.


def current(connection: Connection, dataset_id: int) -> AnyRow | None:
    return connection.execute(
        select(Release).where(Release.dataset_id == dataset_id).order_by(Release.number.desc()).limit(1)
    ).first()


def holds_in(table: Any, dataset_id: int, number: int) -> ColumnElement[bool]:
    has_not_ended = table.until_release.is_(None) | (table.until_release > number)
    return and_(table.dataset_id == dataset_id, table.since_release <= number, has_not_ended)


def namespace_of(dataset: str, shared: str | None, pattern: str | None) -> Namespace:
    """The @ keeps a shared namespace apart from a dataset of the same name."""
    return Namespace(f"@{shared}" if shared else dataset, pattern or None)


def sizes(connection: Connection, dataset_id: int) -> tuple[int, int]:
    """How many samples the current release has, and how many replicates that are not chosen."""

    def counted(table: Any, **others: bool) -> int:
        query = select(func.count()).select_from(table).filter_by(dataset_id=dataset_id, until_release=None)
        return connection.execute(query.filter_by(**others)).scalar_one()

    return counted(data.SampleFact), counted(ReleaseAssay, is_chosen=False)


def origin_of(connection: Connection, dataset_id: int, number: int) -> Json | None:
    own = select(ReleaseOrigin.version, ReleaseOrigin.pipelines).filter_by(
        dataset_id=dataset_id, release=number
    )
    row = connection.execute(own).first()
    return row._asdict() if row else None


def assays_of(
    connection: Connection, dataset_id: int, number: int, samples: Collection[str] | None = None
) -> list[Assay]:
    """Of all samples by default. With their replicates, in the order in which they were stored."""
    rows = tuples(
        connection,
        select(*assay_columns(data.Assay.panel))
        .join(ReleaseAssay, ReleaseAssay.assay_id == data.Assay.id)
        .where(holds_in(ReleaseAssay, dataset_id, number))
        .where(true() if samples is None else is_in(ReleaseAssay.sample_id, samples))
        .order_by(data.Assay.id),
    )
    return [assay_from(row, {}) for row in rows]


def assays_with_ids(connection: Connection, ids: Collection[int]) -> list[Assay]:
    """Those that are still stored, in the same order as `assays_of`."""
    query = select(*assay_columns(data.Assay.panel)).where(is_in(data.Assay.id, ids)).order_by(data.Assay.id)
    return [assay_from(row, {}) for row in tuples(connection, query)]


def assay_columns(panel: InstrumentedAttribute[str | None]) -> list[InstrumentedAttribute[Any]]:
    """What `assay_from` reads, in the order of `Assay`'s fields."""
    own = data.Assay
    described = [own.sample_id, own.kind, own.aliquot, own.size, own.build, own.unit, own.platform]
    return [*described, panel, own.source_file, own.id]


def assay_from(row: Sequence[Any], panels: Panels) -> Assay:
    return Assay(row[0], _KINDS[row[1]], *row[2:10], panels.get(row[7]))  # type: ignore[call-arg]
