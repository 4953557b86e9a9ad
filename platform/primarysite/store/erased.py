"""Recognising erased patients. Only digests are kept: of their keys, and of their assays."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Integer,
    LargeBinary,
    Text,
    func,
    literal,
    select,
    tuple_,
)
from sqlalchemy.dialects.postgresql import ARRAY, insert

from primarysite.store.database import is_in
from primarysite.store.tables.audit import Erased
from primarysite.store.tables.data import Assay

SampleRef = tuple[int, str]
"""A dataset's id, and a sample's."""

# Two tumours may well share an id and a hotspot or two.
FEWEST_TO_IDENTIFY = 5
_IDENTIFIES = Assay.size >= FEWEST_TO_IDENTIFY


def digests_of(dataset: str, sample_id: str, facts: Mapping[Any, Any]) -> set[bytes]:
    """Also under the dataset's own name, since a later release may give it another namespace."""
    keys = (
        f"patient {facts['patient_key']}",
        f"patient {dataset}:{facts['patient_id']}",
        f"sample {facts['sample_key']}",
        f"sample {dataset}:{sample_id}",
    )
    return {hashlib.sha256(key.encode()).digest() for key in keys}


def is_among(table: Any, samples: Collection[SampleRef]) -> ColumnElement[bool]:
    datasets, ids = [sample[0] for sample in samples], [sample[1] for sample in samples]
    pairs = select(func.unnest(literal(datasets, ARRAY(Integer))), func.unnest(literal(ids, ARRAY(Text))))
    return tuple_(table.dataset_id, table.sample_id).in_(pairs)


def assay_digests(connection: Connection, samples: Collection[SampleRef]) -> set[bytes]:
    """Ids belong to their dataset, but the same files ingested under another name are the same patient."""
    return set(connection.scalars(select(Assay.content_hash).where(is_among(Assay, samples), _IDENTIFIES)))


def samples_with(connection: Connection, digests: Collection[bytes]) -> set[SampleRef]:
    """Those that have an assay among these."""
    is_one = is_in(Assay.content_hash, digests)
    return {
        (row[0], row[1])
        for row in connection.execute(select(Assay.dataset_id, Assay.sample_id).where(is_one))
    }


def all_digests(connection: Connection) -> set[bytes]:
    return set(connection.scalars(select(Erased.digest)))


def remember(connection: Connection, digests: Iterable[bytes]) -> None:
    rows = select(func.unnest(literal(sorted(digests), ARRAY(LargeBinary))))
    connection.execute(insert(Erased).from_select(["digest"], rows).on_conflict_do_nothing())


def take_turn(connection: Connection, alone: bool) -> None:
    """So that no release which has yet to be committed brings back a patient who is being erased."""
    lock = func.pg_advisory_xact_lock if alone else func.pg_advisory_xact_lock_shared
    connection.execute(select(lock(func.hashtext("primarysite erasure"))))


def erased_among(connection: Connection, dataset: str, facts: Mapping[str, Mapping[str, Any]]) -> set[str]:
    """Of samples by id, each with its sample_key, patient_id and patient_key: those of erased patients."""
    known = all_digests(connection)
    return {name for name, own in facts.items() if known and known & digests_of(dataset, name, own)}
