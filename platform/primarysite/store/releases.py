"""Publishing: one short transaction makes stored assays and sample facts a dataset's next release."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, and_, any_, insert, literal, select, update
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import InstrumentedAttribute

from primarysite.errors import PrimarysiteError
from primarysite.genome.facts import Namespace, Stated, facts_of, panel_of, with_patient_facts
from primarysite.measurements import Assay, Kind, chosen_assays
from primarysite.store import assays as stored_assays
from primarysite.store import bulk, names
from primarysite.store.database import AnyRow
from primarysite.store.tables import data
from primarysite.store.tables.base import Json
from primarysite.store.tables.data import Dataset, Release, ReleaseAssay, SampleFact

Key = TypeVar("Key", bound=Hashable)
Rows = dict[Key, dict[str, Any]]


@dataclass(frozen=True)
class Delivery:
    """What one ingest brings to a dataset."""

    assays: Sequence[Assay]
    samples: Mapping[str, Stated]
    patients: Mapping[str, Stated]
    gene_reference: str
    replace: bool = False
    namespace: str | None = None
    patient_pattern: str | None = None


def current(connection: Connection, dataset_id: int) -> AnyRow | None:
    return connection.execute(
        select(Release).where(Release.dataset_id == dataset_id).order_by(Release.number.desc()).limit(1)
    ).first()


def holds_in(table: Any, dataset_id: int, number: int) -> ColumnElement[bool]:
    has_not_ended = table.until_release.is_(None) | (table.until_release > number)
    return and_(table.dataset_id == dataset_id, table.since_release <= number, has_not_ended)


def publish(connection: Connection, dataset: str, delivery: Delivery, job_id: int) -> Json:
    """The parent release is read under the dataset's lock, so concurrent ingests both land."""
    dataset_id = names.id_of(connection, Dataset, dataset)
    names.lock(connection, Dataset, dataset_id)
    parent = current(connection, dataset_id)
    shared = delivery.namespace or (parent.namespace if parent else None)
    pattern = delivery.patient_pattern or (parent.patient_pattern if parent else None)
    # The @ keeps a shared namespace apart from a dataset of the same name.
    namespace = Namespace(f"@{shared}" if shared else dataset, pattern)

    old_facts = _current_rows(connection, SampleFact.sample_id, dataset_id)
    old_places = _current_rows(connection, ReleaseAssay.assay_id, dataset_id)
    stated = _next_statements({} if delivery.replace else old_facts, delivery, namespace)
    if not stated:
        raise PrimarysiteError(
            "The input has patients but no samples. Ingest their samples first, or with it."
        )
    facts = {
        name: vars(facts_of(name, cells, namespace)) | {"stated": cells} for name, cells in stated.items()
    }
    # New values for an aliquot replace its old ones; another aliquot is a replicate.
    again = {(assay.sample_id, assay.kind, assay.aliquot): assay for assay in delivery.assays}
    old = [] if delivery.replace else _current_assays(connection, dataset_id)
    kept = [assay for assay in old if (assay.sample_id, assay.kind, assay.aliquot) not in again]
    delivered = {assay.id for assay in delivery.assays}
    replaced = [a for a in old if (a.sample_id, a.kind, a.aliquot) in again and a.id not in delivered]
    places = _places([*kept, *delivery.assays], stated)

    changes = _changes("samples", old_facts, facts) | _changes("assays", old_places, places)
    is_new = (
        any(changes.values()) or not parent or (parent.namespace, parent.patient_pattern) != (shared, pattern)
    )
    number = (parent.number if parent else 0) + is_new
    if is_new:
        release = {"dataset_id": dataset_id, "number": number, "job_id": job_id, "changes": changes}
        ids = {"namespace": shared, "patient_pattern": pattern, "gene_reference": delivery.gene_reference}
        connection.execute(insert(Release).values(release | ids))
        measured = {assay.sample_id for assay in delivery.assays}
        stored_assays.add_samples(connection, dataset_id, list(facts.keys() - old_facts.keys() - measured))
        _write(connection, SampleFact.sample_id, dataset_id, number, old_facts, facts)
        _write(connection, ReleaseAssay.assay_id, dataset_id, number, old_places, places)
    return {
        "release": number,
        "is_new_release": is_new,
        "samples": len(facts),
        "replicates_not_chosen": sum(not place["is_chosen"] for place in places.values()),
        "changes": changes,
        "replaced": dict(Counter(assay.source_file for assay in replaced).most_common(10)),
    }


def _current_rows(connection: Connection, key: InstrumentedAttribute[Any], dataset_id: int) -> Rows[Any]:
    table: Any = key.class_
    apart = ("dataset_id", "since_release", "until_release", key.key)
    columns = [column for column in table.__table__.c if column.name not in apart]
    rows = connection.execute(
        select(key, *columns).where(table.dataset_id == dataset_id, table.until_release.is_(None))
    )
    fields = [column.name for column in columns]
    return {row[0]: dict(zip(fields, row[1:], strict=True)) for row in rows}


def _next_statements(old: Rows[str], delivery: Delivery, namespace: Namespace) -> dict[str, Stated]:
    """New statements override old ones, be they about the sample or its patient."""
    stated = {name: row["stated"] for name, row in old.items()}
    linked = {
        name: {column: value for column, value in stated.get(name, {}).items() if column == "patient_id"}
        | delivery.samples.get(name, {})
        for name in [*stated, *delivery.samples]
    }
    news = with_patient_facts(linked, delivery.patients, namespace)
    return {name: stated.get(name, {}) | cells for name, cells in news.items()}


def _current_assays(connection: Connection, dataset_id: int) -> list[Assay]:
    rows = connection.execute(
        select(*assay_columns(data.Assay.panel))
        .join(ReleaseAssay, ReleaseAssay.assay_id == data.Assay.id)
        .where(ReleaseAssay.dataset_id == dataset_id, ReleaseAssay.until_release.is_(None))
    )
    return [assay_from(row) for row in rows]


def assay_columns(panel: InstrumentedAttribute[str | None]) -> list[InstrumentedAttribute[Any]]:
    """What `assay_from` reads, in the order of `Assay`'s fields."""
    own = data.Assay
    described = [own.sample_id, own.kind, own.aliquot, own.size, own.build, own.unit, own.platform]
    return [*described, panel, own.source_file, own.id]


def assay_from(row: Sequence[Any]) -> Assay:
    return Assay(row[0], Kind(row[1]), *row[2:10])


def _places(assays: Sequence[Assay], stated: Mapping[str, Stated]) -> Rows[Any]:
    chosen = {assay.id for assay in chosen_assays(assays)}
    return {
        assay.id: {
            "sample_id": assay.sample_id,
            "kind": assay.kind.value,
            "is_chosen": assay.id in chosen,
            "panel": panel_of(stated[assay.sample_id], assay.panel) if assay.kind == Kind.MUTATIONS else None,
        }
        for assay in assays
    }


def _changes(what: str, old: Rows[Key], new: Rows[Key]) -> dict[str, int]:
    return {
        f"{what}_added": len(new.keys() - old.keys()),
        f"{what}_removed": len(old.keys() - new.keys()),
        f"{what}_changed": sum(old.get(key, row) != row for key, row in new.items()),
    }


def _write(
    connection: Connection,
    key: InstrumentedAttribute[Any],
    dataset_id: int,
    number: int,
    old: Rows[Key],
    new: Rows[Key],
) -> None:
    table: Any = key.class_
    if ended := [name for name, row in old.items() if new.get(name) != row]:
        is_ended = key == any_(literal(ended, ARRAY(key.type)))
        connection.execute(
            update(table)
            .where(table.dataset_id == dataset_id, table.until_release.is_(None), is_ended)
            .values(until_release=number)
        )
    begun = [
        {"dataset_id": dataset_id, "since_release": number, key.key: name, **row}
        for name, row in new.items()
        if old.get(name) != row
    ]
    bulk.copy_rows(connection, table.__table__, begun)
    bulk.analyze_if_grown(connection, table.__table__, len(begun))
