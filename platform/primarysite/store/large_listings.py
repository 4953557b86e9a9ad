"""Pages of the two views that grow large, read along indexes.

The planner takes a model's calls and a dataset's samples to be spread evenly, though they lie together, and
so would walk most of a table to fill a page.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from psycopg.rows import dict_row
from sqlalchemy import Connection

from primarysite.store.database import driver

Rows = list[dict[str, Any]]

_OF_VERSION = {"model": "v.model", "version": "v.number", "is_promoted": "v.is_promoted", "dataset": "d.name"}
_OF_SAMPLE = (
    "sample_id",
    "patient_id",
    "patient_key",
    "cancer_type",
    "sample_type",
    "is_tumour",
    "sex",
    "age",
    "attributes",
    "sample_key",
)
_OF_CALL = ("sample_id", "cancer_type", "status", "trained_on_patient")


@dataclass(frozen=True)
class Wanted:
    filters: Mapping[str, Any]
    """By column of the view."""
    after: Mapping[str, Any] | None
    limit: int | None
    newest_first: bool

    @property
    def direction(self) -> str:
        return "DESC" if self.newest_first else "ASC"

    @property
    def beyond(self) -> str:
        return "<" if self.newest_first else ">"


def _equal(columns: Mapping[str, str], filters: Mapping[str, Any]) -> str:
    return " AND ".join(["true", *(f"{columns[name]} = %({name})s" for name in columns if name in filters)])


def _fetch(connection: Connection, query: str, values: Mapping[str, Any]) -> Rows:
    """In binary, which spares both ends the digits of thousands of probabilities."""
    with driver(connection).cursor(binary=True, row_factory=dict_row) as cursor:
        return cursor.execute(query.encode(), values).fetchall()


def samples(connection: Connection, wanted: Wanted) -> Rows:
    own = _equal({name: name for name in _OF_SAMPLE}, wanted.filters)
    after = {f"after_{name}": value for name, value in (wanted.after or {}).items()}
    # The page goes on in the dataset of the last row, and then takes the datasets that follow.
    ranges = (
        [("d.name = %(after_dataset)s", f"sample_id {wanted.beyond} %(after_sample_id)s")] if after else []
    )
    ranges += [(f"d.name {wanted.beyond} %(after_dataset)s" if after else "true", "true")]
    rows: Rows = []
    for datasets, ids in ranges:
        query = f"""
            SELECT d.name AS dataset, s.*
            FROM (SELECT id, name FROM store.dataset ORDER BY name {wanted.direction}) d, LATERAL (
                SELECT {", ".join(_OF_SAMPLE)} FROM view_parts.shown_sample
                WHERE dataset_id = d.id AND {own} AND {ids}
                ORDER BY sample_id {wanted.direction} LIMIT %(limit)s
            ) s
            WHERE {datasets} AND {_equal({"dataset": "d.name"}, wanted.filters)}
            ORDER BY d.name {wanted.direction}, sample_id {wanted.direction} LIMIT %(limit)s"""
        rows += _fetch(connection, query, {**wanted.filters, **after, "limit": wanted.limit})
        if wanted.limit and len(rows) >= wanted.limit:
            break
    return rows[: wanted.limit]


def predictions(connection: Connection, wanted: Wanted) -> Rows:
    """Indexes name the candidates, and the view says which of them it shows."""
    rows: Rows = []
    after, size = wanted.after["id"] if wanted.after else None, wanted.limit
    while ids := _candidates(connection, wanted, after, size):
        rows += _shown(connection, ids, wanted.direction)
        if not (size and wanted.limit) or len(ids) < size or len(rows) >= wanted.limit:
            break
        after, size = ids[-1], min(4 * size, 20_000)
    return rows[: wanted.limit]


def _candidates(connection: Connection, wanted: Wanted, after: int | None, size: int | None) -> list[int]:
    own = _equal({name: f"p.{name}" for name in _OF_CALL}, wanted.filters)
    own += "" if after is None else f" AND p.id {wanted.beyond} %(after)s"
    query = f"""
        SELECT p.id FROM view_parts.named_version v, store.dataset d, LATERAL (
            SELECT id FROM store.prediction p WHERE (version_id, dataset_id) = (v.id, d.id) AND {own}
            ORDER BY id {wanted.direction} LIMIT %(size)s
        ) p
        WHERE {_equal(_OF_VERSION, wanted.filters)} ORDER BY p.id {wanted.direction} LIMIT %(size)s"""
    values = {**wanted.filters, "after": after, "size": size}
    return list(_fetch(connection, f"SELECT ARRAY({query}) AS ids", values)[0]["ids"])


def _array(numbers: Iterable[int]) -> str:
    """The driver takes longer over a list than the server over the query."""
    return "{" + ",".join(map(str, numbers)) + "}"


def _shown(connection: Connection, ids: list[int], direction: str) -> Rows:
    query = f"""
        SELECT shown.*, p.version_id, p.probabilities
        FROM analytics.prediction shown JOIN store.prediction p USING (id)
        WHERE shown.id = ANY (%(ids)s::integer[]) ORDER BY id {direction}"""
    rows = _fetch(connection, query, {"ids": _array(ids)})
    versions = "SELECT id, classes FROM store.model_version WHERE id = ANY (%(ids)s::integer[])"
    used = {"ids": _array({row["version_id"] for row in rows})}
    classes = {version["id"]: version["classes"] for version in _fetch(connection, versions, used)}
    for row in rows:
        pairs = zip(classes[row.pop("version_id")], row["probabilities"], strict=False)
        row["probabilities"] = dict(sorted(pairs, key=itemgetter(1), reverse=True))
    return rows
