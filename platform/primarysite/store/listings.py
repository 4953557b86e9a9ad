"""Pages of the analysts' views, so the command and the API show what SQL shows."""

import base64
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnClause, Connection, Select, column, literal_column, select, table, text, tuple_

from primarysite.errors import NotFoundError, PrimarysiteError
from primarysite.measurements import is_usable_id
from primarysite.store import prediction_search, sample_search
from primarysite.store.names import split_number
from primarysite.store.paging import Rows, Wanted, given
from primarysite.wording import quoted

FACETS = ("cancer_type", "sample_type", "sex", "kinds", "dataset")


@dataclass(frozen=True)
class Listing:
    view: str
    order: Mapping[str, type]
    """Columns that are unique together. A page starts after the last row's, so late pages cost no more."""
    extra: str | None = None
    read: Callable[[Connection, Wanted], Rows] | None = None
    """A faster way to the same rows."""


_METRICS = """(
    SELECT coalesce(jsonb_object_agg(split, metrics), '{}') FROM (
        SELECT split, jsonb_object_agg(metric, value) AS metrics FROM analytics.model_metric own
        WHERE own.model = model_version.model AND own.version = model_version.version GROUP BY split
    ) splits
) AS metrics"""

COHORTS = Listing("cohort", {"cohort": str})
JOBS = Listing("job", {"id": int})
MODELS = Listing("model_version", {"model": str, "version": int}, _METRICS)
PREDICTIONS = Listing("prediction", {"id": int}, read=prediction_search.with_probabilities)
RELEASES = Listing("release", {"dataset": str, "release": int})
SAMPLES = Listing("sample", {"dataset": str, "sample_id": str}, read=sample_search.page)
SOURCES = Listing("source", {"source": str})
RULES = Listing("label_rule", {"rule": int})
CORRECTIONS = Listing("correction", {"id": int})
CHALLENGES = Listing("challenge", {"id": int})
CHALLENGE_CALLS = Listing("challenge_call", {"challenge_id": int, "dataset": str, "sample_id": str})
COMPARISONS = Listing("comparison", {"comparison": int})


@dataclass(frozen=True)
class Page:
    items: list[dict[str, Any]]
    next_cursor: str | None


def page(
    connection: Connection,
    listing: Listing,
    filters: Mapping[str, Any],
    limit: int | None = None,
    cursor: str | None = None,
    newest_first: bool = False,
) -> Page:
    after = dict(zip(listing.order, _position(listing, cursor), strict=True)) if cursor else None
    wanted = Wanted(given(filters), limit and limit + 1, newest_first, after)
    rows = listing.read(connection, wanted) if listing.read else _from_view(connection, listing, wanted)
    if limit is None or len(rows) <= limit:
        return Page(rows, None)
    position = [rows[limit - 1][name] for name in listing.order]
    return Page(rows[:limit], base64.urlsafe_b64encode(json.dumps(position).encode()).decode().rstrip("="))


def _from_view(connection: Connection, listing: Listing, wanted: Wanted) -> Rows:
    order: list[ColumnClause[Any]] = [column(name) for name in listing.order]
    query: Select[*tuple[Any, ...]] = select(literal_column("*")).select_from(
        table(listing.view, schema="analytics")
    )
    query = query.add_columns(text(listing.extra)) if listing.extra else query
    query = query.where(*(column(name) == value for name, value in wanted.filters.items()))
    if wanted.after:
        query = query.where(tuple_(*order).op(wanted.beyond)(tuple_(*wanted.after.values())))
    query = query.order_by(*(key.desc() if wanted.newest_first else key for key in order))
    return [dict(row) for row in connection.execute(query.limit(wanted.limit)).mappings()]


def _position(listing: Listing, cursor: str) -> list[Any]:
    try:
        position = list(json.loads(base64.urlsafe_b64decode(cursor + "==")))
    except (ValueError, TypeError, RecursionError):
        position = []
    fits = [type(value) for value in position] == list(listing.order.values())
    if not fits or not all(is_usable_id(v) if isinstance(v, str) else abs(v) < 2**31 for v in position):
        raise PrimarysiteError("The cursor is not one that this route gave.")
    return position


def composition(connection: Connection, cohort: str, snapshot: int | None = None) -> dict[str, Any]:
    """How many samples of a snapshot, by default the latest, have each value of each facet."""
    cohort, number = split_number(cohort)
    if (snapshot := snapshot or number) is None:
        latest = text("SELECT snapshot FROM analytics.cohort WHERE cohort = :cohort")
        snapshot = connection.scalar(latest, {"cohort": cohort})
    rows = connection.execute(
        text("""SELECT facet, value, samples FROM analytics.cohort_breakdown
                WHERE cohort = :cohort AND snapshot = :snapshot ORDER BY samples DESC, value COLLATE "C" """),
        {"cohort": cohort, "snapshot": snapshot},
    ).all()
    if not rows:
        raise NotFoundError(
            f"There is no cohort {quoted(cohort)}" + (f" at snapshot {snapshot}." if snapshot else ".")
        )
    facets = {
        facet: {row.value or "unknown": row.samples for row in rows if row.facet == facet} for facet in FACETS
    }
    return {"cohort": cohort, "snapshot": snapshot, "samples": sum(facets["cancer_type"].values()), **facets}
