"""Which predictions make a page. Through the view alone, the planner would read them all to find out."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, text

_FEW_SAMPLES = 20_000
_RECORDED = """(SELECT s.cancer_type FROM view_parts.shown_sample s
                WHERE (s.dataset_id, s.sample_id) = (p.dataset_id, p.sample_id){})"""
_OF_LINE = {"model": "v.model", "version": "v.number", "is_promoted": "v.is_promoted", "dataset": "d.name"}
_OF_CALL = {
    **{
        name: f"p.{name}"
        for name in ("id", "sample_id", "cancer_type", "probability", "status", "trained_on_patient")
    },
    "recorded_type": _RECORDED.format(""),
    "disagrees": f"""(p.status = 'confident' AND p.cancer_type <>
                      {_RECORDED.format(" AND s.is_tumour AND s.cancer_type = ANY (v.classes)")})""",
}


def first_ids(
    connection: Connection, filters: Mapping[str, Any], search: str, sort: str | None, count: int
) -> list[int]:
    """Indexes name the candidates, by version and dataset, and the view says which of them it shows."""
    found, values = _searched(connection, search)
    key = (_OF_LINE | _OF_CALL)[sort.removeprefix("-")] if sort else "NULL"
    by_key = f"key {'DESC' if sort.startswith('-') else 'ASC'} NULLS LAST, " if sort else ""
    # The sum keeps the planner from walking all of a version's calls in order, in the hope of these samples.
    order = by_key + ("p.id + 0 DESC" if "samples" in values else "p.id DESC")
    candidates = text(f"""
        SELECT p.id FROM view_parts.named_version v, store.dataset d, LATERAL (
            SELECT id, {key} AS key FROM store.prediction p
            WHERE (version_id, dataset_id) = (v.id, d.id) AND {found} AND {_equal(_OF_CALL, filters)}
            ORDER BY {order} LIMIT :size
        ) p
        WHERE {_equal(_OF_LINE, filters)} ORDER BY {order} LIMIT :size""")
    of_view = text("SELECT id FROM analytics.prediction WHERE id = ANY (CAST(:ids AS integer[]))")
    size = 2 * count
    while True:
        ids = list(connection.scalars(candidates, {**filters, **values, "size": size}))
        shown = set(connection.scalars(of_view, {"ids": ids}))
        if len(shown) >= count or len(ids) < size:
            return [own for own in ids if own in shown][:count]
        size *= 8


def _equal(columns: Mapping[str, str], filters: Mapping[str, Any]) -> str:
    return " AND ".join(["true", *(f"{columns[name]} = :{name}" for name in columns if name in filters)])


def _searched(connection: Connection, search: str) -> tuple[str, dict[str, Any]]:
    """A few samples are looked up. Of many, the first calls that come to hand soon fill a page."""
    if not search:
        return "true", {}
    holds = "strpos(lower({}), lower(:search)) > 0"
    query = f"SELECT sample_id FROM store.sample WHERE {holds.format('sample_id')} LIMIT {_FEW_SAMPLES}"
    samples = list(connection.scalars(text(query), {"search": search}))
    if len(samples) < _FEW_SAMPLES:
        return "p.sample_id = ANY (CAST(:samples AS text[]))", {"samples": samples}
    return holds.format("p.sample_id"), {"search": search}
