"""Writing a backup. The tables come from the catalogue, so it serves a database of any schema."""

import os
import select as sockets
import sys
import zipfile
from collections.abc import Iterator
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO

from psycopg import errors, pq, sql
from sqlalchemy import Connection, Engine, func, insert, select, text

from primarysite.errors import PrimarysiteError
from primarysite.measurements import Progress, no_progress
from primarysite.store import audit, backup_file, erased
from primarysite.store.backup_file import Manifest, StoredTable
from primarysite.store.database import SchemaError, bare_transaction, driver, transaction
from primarysite.store.installation import revision
from primarysite.store.tables import SCHEMA
from primarysite.store.tables.audit import Backup
from primarysite.store.tables.base import Json
from primarysite.whole_files import whole_or_not

LEFT_OUT = ("alembic_version", "cache_chunk", "installation")
"""The last holds a password and the names of roles, which stay with their server."""

_BLOCK_BYTES = 2**20
_WRITE_BACK_BYTES = 64 * 2**20


def tables(connection: Connection) -> dict[str, StoredTable]:
    query = text("""
        SELECT relname, json_object_agg(attname, format_type(atttypid, atttypmod) ORDER BY attnum)
        FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
        WHERE relnamespace = to_regnamespace('store') AND relkind = 'r' AND relname <> ALL (:left_out)
          AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
        GROUP BY relname ORDER BY relname
    """)
    rows = connection.execute(query, {"left_out": list(LEFT_OUT)})
    return {name: StoredTable(columns=columns) for name, columns in rows}


def copy_statement(name: str, table: StoredTable, rest: sql.SQL) -> sql.Composed:
    columns = sql.SQL(", ").join(map(sql.Identifier, table.columns))
    return sql.SQL("COPY {} ({}) {}").format(sql.Identifier(SCHEMA, name), columns, rest)


def back_up(engine: Engine, path: Path, progress: Progress = no_progress) -> Json:
    """Of one moment, while jobs go on."""
    with bare_transaction(engine.execution_options(isolation_level="REPEATABLE READ")) as connection:
        try:  # Before the first query fixes the moment, which must not be in the middle of an upgrade.
            driver(connection).execute("LOCK store.alembic_version IN ACCESS SHARE MODE")
        except (errors.UndefinedTable, errors.InvalidSchemaName):
            raise SchemaError(None) from None
        manifest = write(connection, path, progress)
    try:
        with transaction(engine) as connection:
            record(connection, path, manifest)
    except SchemaError:
        pass  # Another schema has no such record, or keeps it otherwise.
    return summary(path, manifest)


def write(connection: Connection, path: Path, progress: Progress = no_progress) -> Manifest:
    """The transaction must see the same rows throughout."""
    manifest = _manifest(connection)
    # Only for the progress bar.
    size = connection.scalar(text("SELECT pg_database_size(current_database())"))
    connection.execute(text("SET LOCAL statement_timeout = 0"))
    with (
        whole_or_not(path, is_private=True) as draft,
        draft.open("wb") as stream,
        zipfile.ZipFile(stream, "w") as archive,
    ):
        flushed = 0
        for name, table in manifest.tables.items():
            with archive.open(backup_file.member_of(name), "w", force_zip64=True) as member:
                for block in _blocks(connection, name, table):
                    member.write(block)
                    if stream.tell() - flushed > _WRITE_BACK_BYTES:
                        flushed = _start_writing_back(stream)
                        progress("backing up", flushed / size)
        archive.writestr(backup_file.MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def _start_writing_back(stream: IO[bytes]) -> int:
    """So the disk works while we read, and the backup does not push the database out of memory."""
    if sys.platform == "linux":
        os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return stream.tell()


def _manifest(connection: Connection) -> Manifest:
    if (found := revision(connection)) is None:
        raise SchemaError(None)
    own = connection.execute(text("SELECT name, gene_reference, now() FROM store.installation")).one()
    stored = tables(connection)
    sequences = connection.execute(
        text(
            "SELECT sequencename, last_value FROM pg_sequences "
            "WHERE schemaname = 'store' AND last_value IS NOT NULL"
        )
    )
    return Manifest(
        schema_version=found,
        release=version("primarysite"),
        installation=own.name,
        gene_reference=own.gene_reference,
        created_at=own.now,
        tables=stored,
        sequences={row.sequencename: row.last_value for row in sequences},
        erased=sorted(erased.all_digests(connection)) if "erased" in stored else [],
    )


def _blocks(connection: Connection, name: str, table: StoredTable) -> Iterator[bytearray]:
    """Straight from libpq, a row at a time: `Copy.read` takes several times as long over short rows."""
    server = driver(connection).pgconn
    statement = copy_statement(name, table, sql.SQL("TO STDOUT (FORMAT binary)"))
    server.exec_(statement.as_bytes(driver(connection)))
    block, take = bytearray(), server.get_copy_data
    try:
        while True:
            size, row = take(1)
            if size > 0:
                block += row
            elif size < 0:
                break
            elif len(block) >= _BLOCK_BYTES:
                yield block
                block = bytearray()
            else:
                sockets.select([server.socket], [], [], 0.05)  # TLS may hold data that the socket does not.
                server.consume_input()
    except BaseException:
        connection.invalidate()  # It is in the middle of a COPY.
        raise
    result, _ = server.get_result(), server.get_result()
    if result is None or result.status != pq.ExecStatus.COMMAND_OK:
        raise PrimarysiteError(
            f"Cannot read the table {name} ({server.get_error_message()}). No backup was made."
        )
    table.rows = result.command_tuples or 0
    yield block


def record(connection: Connection, path: Path, manifest: Manifest, action: str = "backup") -> None:
    row = {"path": str(path.resolve()), "bytes": path.stat().st_size, "created_at": manifest.created_at}
    connection.execute(insert(Backup).values(row))
    audit.record(connection, action, str(row["path"]), {"schema": manifest.schema_version})
    # Someone was erased while it was being written.
    if action == "backup" and (since := erased.all_digests(connection) - set(manifest.erased)):
        backup_file.write_erasures(backup_file.erasures_beside(path), since)


def summary(path: Path, manifest: Manifest) -> Json:
    return {
        "file": str(path),
        "bytes": path.stat().st_size,
        "rows": sum(table.rows for table in manifest.tables.values()),
        "schema": manifest.schema_version,
        "created_at": manifest.created_at.isoformat(),
    }


def last_made(connection: Connection) -> datetime | None:
    return connection.scalar(select(func.max(Backup.created_at)))


def paths(connection: Connection) -> list[Path]:
    """Of the backups that were made or restored here, oldest first. Some may be gone."""
    query = select(Backup.path).group_by(Backup.path).order_by(func.max(Backup.created_at))
    return [Path(path) for path in connection.scalars(query)]
