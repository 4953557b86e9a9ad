"""The analysts' views as people browse them: filtered, searched and sorted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    CursorResult,
    Select,
    column,
    func,
    literal_column,
    or_,
    select,
    text,
)

from primarysite.store import prediction_search
from primarysite.store.paging import Wanted, given


@dataclass(frozen=True)
class Rows:
    query: str
    order: Sequence[str]
    """Columns that are unique together. A leading minus reverses one."""
    searched: Sequence[str] = ()
    first_ids: Callable[[Connection, Wanted], list[int]] | None = None
    """A faster way to the first rows that fit the filters, the search and the sort."""


@dataclass(frozen=True)
class Choice:
    filters: Mapping[str, Any] = field(default_factory=dict)
    search: str = ""
    sort: str | None = None


def view(name: str, *order: str) -> Rows:
    return Rows(f"SELECT * FROM analytics.{name}", order)


COHORTS = view("cohort", "cohort")
JOBS = Rows(
    """SELECT j.*, coalesce(parameters ->> 'name', parameters ->> 'model', parameters ->> 'dataset',
                            parameters ->> 'cohort') AS subject
       FROM analytics.job j JOIN store.job USING (id)""",
    ("-id",),
)
VERSIONS = view("model_version", "model", "-version")
RELEASES = view("release", "dataset", "-release")
SAMPLES = Rows(
    "SELECT * FROM analytics.sample", ("dataset", "sample_id"), ("sample_id", "patient_id", "cancer_type")
)
MODELS = Rows(
    """SELECT v.*, scores.* FROM analytics.model_version v, LATERAL (
           SELECT max(value) FILTER (WHERE metric = 'accuracy') AS accuracy,
                  max(value) FILTER (WHERE metric = 'balanced_accuracy') AS balanced_accuracy
           FROM analytics.model_metric m WHERE (m.model, m.version, m.split) = (v.model, v.version, 'test')
       ) scores""",
    ("model", "-version"),
)
# A model of other labels, such as subtypes, cannot disagree with a diagnosis that is none of its classes.
PREDICTIONS = Rows(
    """SELECT p.*, s.cancer_type AS recorded_type,
              coalesce(p.status = 'confident' AND s.is_tumour AND p.cancer_type <> s.cancer_type
                       AND s.cancer_type = ANY (v.classes), false) AS disagrees
       FROM analytics.prediction p JOIN analytics.sample s USING (dataset, sample_id)
       JOIN analytics.model_version v USING (model, version)""",
    ("-id",),
    ("sample_id",),
    prediction_search.first_ids,
)
DATASETS = Rows(
    """SELECT dataset, release, created_at, coalesce(samples, 0) AS samples, types, kinds
       FROM analytics.release
       LEFT JOIN (SELECT dataset, count(*) AS samples, count(DISTINCT cancer_type COLLATE "C") AS types
                  FROM analytics.sample GROUP BY dataset) sizes USING (dataset)
       LEFT JOIN (SELECT dataset, array_agg(kind ORDER BY kind) AS kinds
                  FROM (SELECT DISTINCT dataset, kind FROM view_parts.shown_assay) own GROUP BY dataset
       ) measured USING (dataset)
       WHERE is_current""",
    ("dataset",),
)
MEMBERS = Rows(
    """SELECT cohort, snapshot, dataset, sample_id, patient_key, cancer_type,
              coalesce(sample_type, 'unknown') AS sample_type, coalesce(sex, 'unknown') AS sex,
              coalesce(nullif(array_to_string(kinds, '+'), ''), 'none') AS kinds
       FROM analytics.cohort_member""",
    ("sample_id", "dataset"),
    ("sample_id",),
)
ASSAYS = view("assay", "kind")
DIFFERENCES = Rows("SELECT * FROM analytics.release_diff", ("change", "sample_id", "kind"), ("sample_id",))
MUTATIONS = Rows(
    """SELECT *, coalesce(gene IN (SELECT gene FROM analytics.panel_gene), false) AS is_on_a_panel
       FROM analytics.mutation""",
    ("-is_on_a_panel", "gene", "chrom", "start_pos", "alt"),
)
SOURCES = view("source", "source")
EVENTS = view("event", "-id")
METRICS = view("model_metric", "-version", "split", "metric")
TYPE_METRICS = view("model_type_metric", "cancer_type", "-version", "metric")
MARKERS = view("model_marker", "rank")
CHALLENGES = view("challenge", "-id")
COMPARISONS = view("comparison", "-comparison")
COMPARED = view("comparison_metric", "entrant", "metric")
COMPARED_TYPES = view("comparison_type_metric", "cancer_type", "entrant", "metric")
COMPARISON_TESTS = view("comparison_test", "metric", "first", "second")


def rows(
    connection: Connection, source: Rows, choice: Choice, limit: int | None = None, offset: int = 0
) -> CursorResult[Any]:
    if limit and source.first_ids:
        wanted = Wanted(given(choice.filters), offset + limit, True, search=choice.search, sort=choice.sort)
        ids = source.first_ids(connection, wanted)[offset:]
        return connection.execute(_ordered(source, Choice(sort=choice.sort)).where(column("id").in_(ids)))
    return connection.execute(_ordered(source, choice).limit(limit).offset(offset))


def streamed(connection: Connection, source: Rows, choice: Choice) -> CursorResult[Any]:
    """All the rows, in bounded memory."""
    return connection.execute(_ordered(source, choice), execution_options={"yield_per": 5000})


def listed(connection: Connection, source: Rows, **filters: Any) -> list[dict[str, Any]]:
    return [row._asdict() for row in rows(connection, source, Choice(filters))]


def counts(connection: Connection, source: Rows, choice: Choice, *names: str) -> list[tuple[Any, ...]]:
    """The values that these columns take together, each with its number of rows."""
    columns: list[ColumnElement[Any]] = [column(name) for name in names]
    return [
        tuple(row)
        for row in connection.execute(_chosen(source, choice, *columns, func.count()).group_by(*columns))
    ]


def _ordered(source: Rows, choice: Choice) -> Select[*tuple[Any, ...]]:
    keys = [choice.sort, *source.order] if choice.sort else source.order
    order: list[ColumnElement[Any]] = [
        column(key[1:]).desc() if key.startswith("-") else column(key).asc() for key in keys
    ]
    order[0] = order[0].nulls_last() if choice.sort else order[0]
    return _chosen(source, choice, literal_column("*")).order_by(*order)


def _chosen(source: Rows, choice: Choice, *columns: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    query = select(*columns).select_from(text(source.query).columns().subquery("chosen"))
    query = query.where(*(column(name) == value for name, value in given(choice.filters).items()))
    if choice.search and source.searched:
        query = query.where(
            or_(*(column(name).icontains(choice.search, autoescape=True) for name in source.searched))
        )
    return query


def dataset_ids(connection: Connection, name: str | None) -> list[int]:
    """Of the dataset of this name, or of all that the connection may see."""
    query = text("SELECT id FROM store.dataset WHERE name = coalesce(:name, name) ORDER BY id")
    return list(connection.scalars(query, {"name": name}))
