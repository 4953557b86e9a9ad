"""Reading and writing files that are kept in chunks."""

import io
from itertools import count
from typing import IO

from sqlalchemy import Connection, Table, delete, exists, func, select, text

from primarysite.errors import PrimarysiteError
from primarysite.store.database import driver
from primarysite.store.tables.audit import Erased
from primarysite.store.tables.blobs import bundles

CHUNK_BYTES = 8 * 2**20


def has(connection: Connection, table: Table, key: str) -> bool:
    return bool(connection.scalar(select(exists().where(table.c.key == key))))


def require_bundle(connection: Connection, key: str) -> None:
    if connection.scalar(select(exists().where(Erased.digest == bytes.fromhex(key)))):
        raise PrimarysiteError(
            "This model version is withdrawn: its bundle held the values of a patient who was erased. "
            "Train it again, and promote the new version."
        )


def write(connection: Connection, table: Table, key: str, stream: IO[bytes]) -> None:
    """A key names its content, so the first writer's stays."""
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(key, 0))))
    if table is bundles:
        require_bundle(connection, key)
    if has(connection, table, key):
        return
    statement = f"INSERT INTO {table} (key, position, data) VALUES (%s, %s, %b)".encode()
    for position in count():
        chunk = stream.read(CHUNK_BYTES)
        if position and not chunk:
            return
        driver(connection).execute(statement, (key, position, chunk))


def read_into(connection: Connection, table: Table, key: str, stream: IO[bytes]) -> bool:
    """False if there is no such file."""
    if table is bundles:
        require_bundle(connection, key)
    statement = f"SELECT data FROM {table} WHERE key = %s ORDER BY position".encode()
    found = False
    for (chunk,) in driver(connection).cursor(binary=True).stream(statement, (key,)):
        stream.write(chunk)
        found = True
    return found


def read(connection: Connection, table: Table, key: str) -> bytes | None:
    buffer = io.BytesIO()
    return buffer.getvalue() if read_into(connection, table, key, buffer) else None


def expire(connection: Connection, table: Table, days: int) -> None:
    connection.execute(delete(table).where(table.c.created_at < func.now() - text(f"interval '{days} days'")))
