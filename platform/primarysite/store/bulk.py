"""COPY, for many rows at once."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sqlalchemy import JSON, Connection, FromClause, text

from primarysite.store.database import driver

if TYPE_CHECKING:
    import pyarrow as pa


def _copy_statement(table: FromClause, columns: Iterable[str], options: str = "") -> str:
    names = ", ".join(f'"{name}"' for name in columns)
    return f"COPY {table} ({names}) FROM STDIN {options}"


def copy_rows(
    connection: Connection, table: FromClause, rows: Sequence[Mapping[str, Any]], **shared: Any
) -> None:
    """All rows have the same columns, in the same order. They also get those that are `shared`."""
    if not rows:
        return
    first, columns = list(shared.values()), [*shared, *rows[0]]
    as_json = [place for place, name in enumerate(columns) if isinstance(table.c[name].type, JSON)]
    with driver(connection).cursor().copy(_copy_statement(table, columns).encode()) as copy:
        for row in rows:
            cells = [*first, *row.values()]
            for place in as_json:
                cells[place] = json.dumps(cells[place])
            copy.write_row(cells)


def copy_binary(
    connection: Connection,
    table: FromClause,
    columns: Iterable[str],
    chunks: Iterable[bytes | memoryview],
    rows: int,
) -> None:
    """`chunks` make a file in PostgreSQL's binary format, which must hold `rows` rows."""
    cursor = driver(connection).cursor()
    with cursor.copy(_copy_statement(table, columns, "(FORMAT binary)").encode()) as copy:
        for chunk in chunks:
            copy.write(chunk)
    if cursor.rowcount != rows:
        raise RuntimeError(f"{table} took {cursor.rowcount} rows of {rows}.")


def copy_table(connection: Connection, table: FromClause, rows: "pa.Table") -> None:
    """The columns must have the table's types."""
    from pgpq import ArrowToPostgresBinaryEncoder

    def chunks() -> Iterator[bytes]:
        encoder = ArrowToPostgresBinaryEncoder(rows.schema)
        yield encoder.write_header()
        yield from map(encoder.write_batch, rows.to_batches(20_000))
        yield encoder.finish()

    copy_binary(connection, table, rows.column_names, chunks(), len(rows))


def next_ids(connection: Connection, table: FromClause, count: int) -> list[int]:
    """Ids for rows that will be copied, in rising order."""
    statement = text("SELECT nextval(pg_get_serial_sequence(:table, 'id')) FROM generate_series(1, :count)")
    return sorted(connection.scalars(statement, {"table": str(table), "count": count}))


def analyze_if_grown(connection: Connection, table: FromClause, added: int) -> None:
    """Autovacuum would get to it in a minute, but the first queries come sooner."""
    statement = text("SELECT reltuples FROM pg_class WHERE oid = CAST(:table AS regclass)")
    if added and added > connection.scalar(statement, {"table": str(table)}) / 5:
        connection.execute(text(f"ANALYZE (SKIP_LOCKED) {table}"))
