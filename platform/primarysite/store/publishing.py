"""Publishing: one short transaction makes stored assays and sample facts a dataset's next release."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import Connection, insert, select, update
from sqlalchemy.orm import InstrumentedAttribute

from primarysite.errors import PrimarysiteError
from primarysite.genome.facts import Namespace, Stated, facts_of, panel_of, with_patient_facts
from primarysite.measurements import Assay, Kind, chosen_assays
from primarysite.store import assays as stored_assays
from primarysite.store import bulk, corrections, erasure, followers, names, releases, sources
from primarysite.store.database import is_in, tuples
from primarysite.store.tables.base import Json
from primarysite.store.tables.data import Dataset, Release, ReleaseAssay, SampleFact
from primarysite.store.tables.sources import ReleaseOrigin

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
    """Like `namespace`: None keeps the dataset's, and an empty one drops it."""
    origin: Json | None = None
    """What a source said of it: `version` and `pipelines`."""


def keep_out_erased(connection: Connection, dataset_id: int, facts: Rows[str]) -> set[str]:
    """The samples of erased patients. Nothing of them is left stored, nor remembered by a sync."""
    if gone := erasure.keep_out(connection, dataset_id, facts):
        sources.forget(connection, dataset_id, gone, [facts[name]["patient_id"] for name in gone])
    return gone


class Draft:
    """A dataset's next release. Its parent is read under the dataset's lock, so concurrent ingests both land.

    A sample's `stated` is what its files say. Rules and corrections are laid over that each time.
    """

    def __init__(self, connection: Connection, dataset: str, delivery: Delivery) -> None:
        self._connection, self._dataset, self._delivery = connection, dataset, delivery
        self.dataset_id = names.id_of(connection, Dataset, dataset)
        names.lock(connection, Dataset, self.dataset_id)
        self._parent = releases.current(connection, self.dataset_id)
        self._ids = {
            name: getattr(self._parent, name, None) if given is None else given or None
            for name, given in (
                ("namespace", delivery.namespace),
                ("patient_pattern", delivery.patient_pattern),
            )
        }
        namespace = releases.namespace_of(dataset, *self._ids.values())
        touched = self._touched()
        self._old_facts = _current_rows(connection, SampleFact.sample_id, self.dataset_id, touched)
        self._old_places = _current_rows(connection, ReleaseAssay.assay_id, self.dataset_id, touched)
        stated = _next_statements({} if delivery.replace else self._old_facts, delivery, namespace)
        if not stated:
            raise PrimarysiteError(
                "The input has patients but no samples. Ingest their samples first, or with it."
            )
        curated = corrections.applied(connection, self.dataset_id, stated)
        if not curated:
            raise PrimarysiteError("Every sample is excluded. See `primarysite source corrections`.")
        facts = {
            name: vars(facts_of(name, cells, namespace)) | {"stated": stated[name]}
            for name, cells in curated.items()
        }
        self._erased = keep_out_erased(connection, self.dataset_id, facts)
        self.facts = {name: row for name, row in facts.items() if name not in self._erased}
        self._assays, self._replaced = self._next_assays(touched)
        self._places = _places(self._assays, curated)

    @property
    def _has_new_ids(self) -> bool:
        return bool(self._parent) and any(
            getattr(self._parent, name) != own for name, own in self._ids.items()
        )

    def _touched(self) -> Collection[str] | None:
        """The only samples that it can change, and so all that it holds. None if it could change any."""
        delivery = self._delivery
        if delivery.replace or delivery.patients or not delivery.samples or self._has_new_ids:
            return None
        if not self._parent or corrections.exist(self._connection, self.dataset_id):
            return None
        return {*delivery.samples, *(assay.sample_id for assay in delivery.assays)}

    def _next_assays(self, touched: Collection[str] | None) -> tuple[list[Assay], list[Assay]]:
        """New values for an aliquot replace its old ones; another aliquot is a replicate."""
        given = self._delivery.assays
        again = {(assay.sample_id, assay.kind, assay.aliquot) for assay in given}
        number = self._parent.number if self._parent and not self._delivery.replace else 0
        old = releases.assays_of(self._connection, self.dataset_id, number, touched) if number else []
        kept = [assay for assay in old if (assay.sample_id, assay.kind, assay.aliquot) not in again]
        delivered = {assay.id for assay in given}
        replaced = [a for a in old if (a.sample_id, a.kind, a.aliquot) in again and a.id not in delivered]
        return [assay for assay in [*kept, *given] if assay.sample_id in self.facts], replaced

    def losses(self) -> dict[str, tuple[int, int]]:
        """How many samples, labels and samples with each kind it would remove, and how many there are."""

        def holdings(facts: Rows[str], places: Rows[Any]) -> dict[str, set[str]]:
            held = defaultdict(
                set, samples=set(facts), labels={n for n, row in facts.items() if row["cancer_type"]}
            )
            for place in places.values():
                held[f"samples with {place['kind']}"].add(place["sample_id"])
            return held

        old, new = holdings(self._old_facts, self._old_places), holdings(self.facts, self._places)
        return {what: (len(own - new[what]), len(own)) for what, own in old.items()}

    def publish(self, job_id: int) -> Json:
        """With all that follows a release set off."""
        parent = self._parent
        changes = _changes("samples", self._old_facts, self.facts) | _changes(
            "assays", self._old_places, self._places
        )
        is_new = any(changes.values()) or self._has_new_ids
        number = (parent.number if parent else 0) + is_new
        if is_new:
            self._write(number, job_id, changes)
            followers.after_release(self._connection, self._dataset)
        samples, replicates = releases.sizes(self._connection, self.dataset_id)
        return {
            "dataset": self._dataset,
            "release": number,
            "is_new_release": is_new,
            "samples": samples,
            "replicates_not_chosen": replicates,
            "erased_left_out": len(self._erased),
            "changes": changes,
            "replaced": dict(Counter(assay.source_file for assay in self._replaced).most_common(10)),
        }

    def _write(self, number: int, job_id: int, changes: dict[str, int]) -> None:
        connection, dataset_id = self._connection, self.dataset_id
        release = {"dataset_id": dataset_id, "number": number, "job_id": job_id, "changes": changes}
        connection.execute(
            insert(Release).values(**release, **self._ids, gene_reference=self._delivery.gene_reference)
        )
        if origin := self._delivery.origin or (
            self._parent and releases.origin_of(connection, dataset_id, self._parent.number)
        ):
            connection.execute(insert(ReleaseOrigin).values(dataset_id=dataset_id, release=number, **origin))
        measured = {assay.sample_id for assay in self._assays}
        stored_assays.add_samples(
            connection, dataset_id, list(self.facts.keys() - self._old_facts.keys() - measured)
        )
        _write(connection, SampleFact.sample_id, dataset_id, number, self._old_facts, self.facts)
        _write(connection, ReleaseAssay.assay_id, dataset_id, number, self._old_places, self._places)


def _current_rows(
    connection: Connection, key: InstrumentedAttribute[Any], dataset_id: int, samples: Collection[str] | None
) -> Rows[Any]:
    table: Any = key.class_
    apart = ("dataset_id", "since_release", "until_release", key.key)
    columns = [column for column in table.__table__.c if column.name not in apart]
    query = select(key, *columns).filter_by(dataset_id=dataset_id, until_release=None)
    rows = tuples(connection, query if samples is None else query.where(is_in(table.sample_id, samples)))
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
        connection.execute(
            update(table)
            .where(table.dataset_id == dataset_id, table.until_release.is_(None), is_in(key, ended))
            .values(until_release=number)
        )
    begun = [{key.key: name, **row} for name, row in new.items() if old.get(name) != row]
    bulk.copy_rows(connection, table.__table__, begun, dataset_id=dataset_id, since_release=number)
    bulk.analyze_if_grown(connection, table.__table__, len(begun))
