"""Which predictions make a page. Indexes name the candidates, and the view says which of them it shows.

The planner takes a model's calls to be spread evenly, though they lie together. Through the view alone, it
would walk most of the table to fill a page.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection

from primarysite.store.paging import Rows, Wanted, equal, fetch

_FEW_SAMPLES = 20_000
_MOST_AT_A_TIME = 20_000
_RECORDED = """(SELECT s.cancer_type FROM view_parts.shown_sample s
                WHERE (s.dataset_id, s.sample_id) = (p.dataset_id, p.sample_id){})"""
_OF_VERSION = {"model": "v.model", "version": "v.number", "is_promoted": "v.is_promoted", "dataset": "d.name"}
_OF_CALL = {
    **{
        name: f"p.{name}"
        for name in ("id", "sample_id", "cancer_type", "probability", "status", "trained_on_patient")
    },
    "recorded_type": _RECORDED.format(""),
    "disagrees": f"""(p.status = 'confident' AND p.cancer_type <>
                      {_RECORDED.format(" AND s.is_tumour AND s.cancer_type = ANY (v.classes)")})""",
}


def with_probabilities(connection: Connection, wanted: Wanted) -> Rows:
    found = (_rows(connection, ids, wanted.direction) for ids in _candidates(connection, wanted))
    return list(islice(chain.from_iterable(found), wanted.limit))


def first_ids(connection: Connection, wanted: Wanted) -> list[int]:
    def shown(ids: list[int]) -> Iterator[int]:
        query = "SELECT ARRAY(SELECT id FROM analytics.prediction WHERE id = ANY (%(ids)s::integer[])) AS ids"
        return filter(set(fetch(connection, query, {"ids": _array(ids)})[0]["ids"]).__contains__, ids)

    return list(islice(chain.from_iterable(map(shown, _candidates(connection, wanted))), wanted.limit))


def _candidates(connection: Connection, wanted: Wanted) -> Iterator[list[int]]:
    """In order, and ever more of them for as long as they are asked for."""
    found, values = _searched(connection, wanted.search)
    found += f" AND p.id {wanted.beyond} %(after)s" if wanted.after else ""
    values |= {**wanted.filters, "after": wanted.after and wanted.after["id"]}
    sort = wanted.sort
    key = (_OF_VERSION | _OF_CALL)[sort.removeprefix("-")] if sort else "NULL"
    order = f"key {'DESC' if sort.startswith('-') else 'ASC'} NULLS LAST, " if sort else ""
    # The sum keeps the planner from walking all of a version's calls in order, in the hope of these samples.
    order += f"p.id {'+ 0' if 'samples' in values else ''} {wanted.direction}"
    query = f"""SELECT ARRAY(
        SELECT p.id FROM view_parts.named_version v, store.dataset d, LATERAL (
            SELECT id, {key} AS key FROM store.prediction p
            WHERE (version_id, dataset_id) = (v.id, d.id) AND {found} AND {equal(_OF_CALL, wanted.filters)}
            ORDER BY {order} LIMIT %(size)s
        ) p
        WHERE {equal(_OF_VERSION, wanted.filters)} ORDER BY {order} LIMIT %(size)s) AS ids"""
    size, seen = wanted.limit, set[int]()
    while True:
        ids = fetch(connection, query, values | {"size": size})[0]["ids"]
        new = [own for own in ids if own not in seen]
        for start in range(0, len(new), _MOST_AT_A_TIME):
            yield new[start : start + _MOST_AT_A_TIME]
        if size is None or len(ids) < size:
            return
        seen.update(new)
        size *= 8


def _searched(connection: Connection, search: str) -> tuple[str, dict[str, Any]]:
    """A few samples are looked up. Of many, the first calls that come to hand soon fill a page."""
    if not search:
        return "true", {}
    holds = "strpos(lower({}), lower(%(search)s)) > 0"
    query = f"SELECT sample_id FROM store.sample WHERE {holds.format('sample_id')} LIMIT {_FEW_SAMPLES}"
    samples = [row["sample_id"] for row in fetch(connection, query, {"search": search})]
    if len(samples) < _FEW_SAMPLES:
        return "p.sample_id = ANY (%(samples)b::text[])", {"samples": samples}
    return holds.format("p.sample_id"), {"search": search}


def _array(numbers: Iterable[int]) -> str:
    """The driver takes longer over a list than the server over the query."""
    return "{" + ",".join(map(str, numbers)) + "}"


def _rows(connection: Connection, ids: list[int], direction: str) -> Rows:
    query = f"""
        SELECT shown.*, p.version_id, p.probabilities
        FROM analytics.prediction shown JOIN store.prediction p USING (id)
        WHERE shown.id = ANY (%(ids)s::integer[]) ORDER BY id {direction}"""
    rows = fetch(connection, query, {"ids": _array(ids)})
    versions = "SELECT id, classes FROM store.model_version WHERE id = ANY (%(ids)s::integer[])"
    used = {"ids": _array({row["version_id"] for row in rows})}
    classes = {version["id"]: version["classes"] for version in fetch(connection, versions, used)}
    for row in rows:
        pairs = zip(classes[row.pop("version_id")], row["probabilities"], strict=False)
        row["probabilities"] = dict(sorted(pairs, key=itemgetter(1), reverse=True))
    return rows
