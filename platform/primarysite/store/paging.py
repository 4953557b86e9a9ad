"""What a page of a view asks for, and the parts of the queries that read one along an index."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from psycopg.rows import dict_row
from sqlalchemy import Connection

from primarysite.store.database import driver
from primarysite.store.names import split_number

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Wanted:
    filters: Mapping[str, Any]
    """By column of the view."""
    limit: int | None
    newest_first: bool
    after: Mapping[str, Any] | None = None
    search: str = ""
    sort: str | None = None
    """A column, which a leading minus reverses."""

    @property
    def direction(self) -> str:
        return "DESC" if self.newest_first else "ASC"

    @property
    def beyond(self) -> str:
        return "<" if self.newest_first else ">"


def given(filters: Mapping[str, Any]) -> dict[str, Any]:
    """A filter of None matches all, and a `model` may be `NAME@3`."""
    chosen = {name: value for name, value in filters.items() if value is not None}
    model, version = split_number(chosen.get("model", ""))
    return chosen if version is None else chosen | {"model": model, "version": version}


def equal(columns: Mapping[str, str], filters: Mapping[str, Any]) -> str:
    return " AND ".join(["true", *(f"{columns[name]} = %({name})s" for name in columns if name in filters)])


def fetch(connection: Connection, query: str, values: Mapping[str, Any]) -> Rows:
    """In binary, which spares both ends the digits of thousands of probabilities."""
    with driver(connection).cursor(binary=True, row_factory=dict_row) as cursor:
        return cursor.execute(query.encode(), values).fetchall()
