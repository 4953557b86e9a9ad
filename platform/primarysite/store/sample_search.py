"""A page of samples, along an index. The planner does not know that a dataset's samples lie together."""

from sqlalchemy import Connection

from primarysite.store.paging import Rows, Wanted, equal, fetch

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


def page(connection: Connection, wanted: Wanted) -> Rows:
    own = equal({name: name for name in _OF_SAMPLE}, wanted.filters)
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
            WHERE {datasets} AND {equal({"dataset": "d.name"}, wanted.filters)}
            ORDER BY d.name {wanted.direction}, sample_id {wanted.direction} LIMIT %(limit)s"""
        rows += fetch(connection, query, {**wanted.filters, **after, "limit": wanted.limit})
        if wanted.limit and len(rows) >= wanted.limit:
            break
    return rows[: wanted.limit]
