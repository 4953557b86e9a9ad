"""One request for a page: its caller's connection, its filters, and its tables, shown or downloaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response
from sqlalchemy import Connection

from primarysite.errors import NotFoundError, PrimarysiteError
from primarysite.store import audit, browse
from primarysite_api.access import Visitor
from primarysite_api.pages.shell import render
from primarysite_api.pages.spreadsheet import download
from primarysite_api.pages.tables import Shown, Table
from primarysite_api.schemas import Text


@dataclass
class _Asked:
    """`sort` and `page` are of the one `table`."""

    request: Request
    caller: Visitor
    q: Text = ""
    table: Text = ""
    sort: Text = ""
    page: Annotated[int, Query(ge=1, le=10_000)] = 1
    csv: Text = ""

    @contextmanager
    def __call__(self) -> Iterator["Page"]:
        with self.caller() as connection:
            yield Page(self, connection)


Opener = Annotated[_Asked, Depends()]


@dataclass(frozen=True)
class Page:
    asked: _Asked
    connection: Connection

    def filters(self, *names: str) -> dict[str, str | None]:
        """As a form sends them: an empty one matches all."""
        given = {name: self.asked.request.query_params.get(name) or None for name in names}
        if any("\0" in value for value in given.values() if value):
            raise PrimarysiteError("A filter holds a character that no name does.")
        return given

    def rows(self, source: browse.Rows, **filters: Any) -> list[dict[str, Any]]:
        return browse.listed(self.connection, source, **filters)

    def first(self, what: str, source: browse.Rows, **filters: Any) -> dict[str, Any]:
        """What is hidden from the caller is not found either."""
        row = browse.rows(self.connection, source, browse.Choice(filters), 1).first()
        if row is None:
            raise NotFoundError(f"There is no {what}.")
        return row._asdict()

    def counts(self, source: browse.Rows, *names: str, **filters: Any) -> list[tuple[Any, ...]]:
        return browse.counts(self.connection, source, browse.Choice(filters), *names)

    def show(self, template: str, **context: Any) -> Response:
        tables = {name: own for name, own in context.items() if isinstance(own, Table)}
        if name := self.asked.csv:
            if name not in tables:
                raise NotFoundError("This page has no such table.")
            return self._download(name, tables[name])
        context |= {name: self._shown(name, table) for name, table in tables.items()}
        return render(self.asked.request, template, **context)

    def _choice(self, name: str, table: Table) -> browse.Choice:
        sort = self.asked.sort if self.asked.table == name else ""
        is_known = sort.removeprefix("-") in [column.key for column in table.columns]
        return browse.Choice(table.filters, self.asked.q.strip(), sort if is_known else None)

    def _shown(self, name: str, table: Table) -> Shown:
        if not isinstance(table.source, browse.Rows):
            return Shown(name, table, table.source)
        choice, size = self._choice(name, table), table.per_page
        page = self.asked.page if self.asked.table == name else 1
        found = browse.rows(self.connection, table.source, choice, size + 1, (page - 1) * size)
        rows = [row._asdict() for row in found]
        return Shown(name, table, rows[:size], choice.sort, page, len(rows) > size)

    def _download(self, name: str, table: Table) -> Response:
        # The log cannot be changed, so it gets no search and no sample's id.
        named = {key: table.filters.get(key) for key in ("dataset", "cohort", "model")}
        datasets = browse.dataset_ids(self.connection, named["dataset"])
        audit.record(self.connection, "export", f"{name}.csv", named, datasets)
        if isinstance(table.source, browse.Rows):
            with browse.streamed(self.connection, table.source, self._choice(name, table)) as rows:
                return download(name, list(rows.keys()), rows)
        header = list(dict.fromkeys(key for row in table.source for key in row))
        return download(name, header, (map(row.get, header) for row in table.source))
