"""Restoring a backup: its schema is built by the migrations, filled, and then brought to this release's.

All of it is one transaction, so a damaged file or a full disk changes nothing.
"""

import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from psycopg import sql
from sqlalchemy import Connection, Engine, text

from primarysite.errors import InputError
from primarysite.measurements import Progress, no_progress
from primarysite.store import backup_file, backups, erased, erasure, migrate, rebuilding
from primarysite.store.backup_file import Manifest
from primarysite.store.database import SCHEMA_VERSION, bare_transaction, driver, name_actor
from primarysite.store.tables.base import Json

_BLOCK_BYTES = 2**20

# For each: what sets it aside, and what brings it back. Keys stay, since views may depend on them.
_IN_THE_WAY = """
    SELECT 1, format('DROP INDEX %s', indexrelid::regclass), pg_get_indexdef(indexrelid)
    FROM pg_index JOIN pg_class c ON c.oid = indrelid
    WHERE relnamespace = 'store'::regnamespace AND NOT indisunique AND NOT indisexclusion
    UNION ALL
    SELECT 2, format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
           format('ALTER TABLE %s ADD CONSTRAINT %I %s',
                  conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE connamespace = 'store'::regnamespace AND contype = 'f'
    UNION ALL
    SELECT 3, format('ALTER TABLE %s DISABLE TRIGGER USER', oid::regclass),
           format('ALTER TABLE %s ENABLE TRIGGER USER', oid::regclass)
    FROM pg_class WHERE relnamespace = 'store'::regnamespace AND relkind = 'r'
    ORDER BY 1
"""


def restore(
    engine: Engine,
    path: Path,
    replace: bool = False,
    erasures: Collection[bytes] = (),
    progress: Progress = no_progress,
) -> Json:
    if (beside := backup_file.erasures_beside(path)).exists():
        erasures = {*erasures, *backup_file.read_erasures(beside)}
    with backup_file.opened(path) as (archive, manifest), bare_transaction(engine) as connection:
        if not migrate.is_known(manifest.schema_version):
            raise InputError(
                str(path),
                f"has schema {manifest.schema_version}, from a later release; this one has {SCHEMA_VERSION}. "
                "Upgrade primarysite.",
            )
        migrate.take_turn(connection)
        name_actor(connection)
        kept = rebuilding.clear(connection, replace)
        load(connection, path, archive, manifest, progress)
        migrate.to_head(connection)
        logins = rebuilding.carry_over(connection, kept, manifest)
        erased.remember(connection, erasures)
        left_out = erasure.apply(connection)
        backups.record(connection, path, manifest, "restore")
        names = ", ".join(f"store.{name}" for name in backups.tables(connection))
        connection.execute(text(f"ANALYZE {names}"))
    return backups.summary(path, manifest) | {"erased_left_out": left_out, "new_logins": logins}


def load(
    connection: Connection, path: Path, archive: zipfile.ZipFile, manifest: Manifest, progress: Progress
) -> None:
    """The database as it was, in the backup's own schema."""
    migrate.to_revision(connection, manifest.schema_version)
    with _unchecked(connection):
        _fill(connection, path, archive, manifest, progress)
        progress("indexing", 0.95)


@contextmanager
def _unchecked(connection: Connection) -> Iterator[None]:
    """Foreign keys are checked and indexes built afterwards, in bulk. Triggers must not fire at all."""
    server = driver(connection)
    steps = server.execute(_IN_THE_WAY).fetchall()
    server.execute(";".join(step[1] for step in steps).encode())
    yield
    server.execute("SET LOCAL maintenance_work_mem = '256MB'")
    server.execute(";".join(step[2] for step in steps).encode())


def _fill(
    connection: Connection, path: Path, archive: zipfile.ZipFile, manifest: Manifest, progress: Progress
) -> None:
    expected = {name: table.columns for name, table in backups.tables(connection).items()}
    given = {name: table.columns for name, table in manifest.tables.items()}
    if odd := sorted(name for name in expected | given if expected.get(name) != given.get(name)):
        raise backup_file.damaged(path, f"its table {odd[0]} is not that of schema {manifest.schema_version}")
    cursor, done, size = driver(connection).cursor(), 0, path.stat().st_size
    for name, table in manifest.tables.items():
        cursor.execute(sql.SQL("TRUNCATE store.{}").format(sql.Identifier(name)))
        statement = backups.copy_statement(name, table, sql.SQL("FROM STDIN (FORMAT binary, FREEZE)"))
        try:
            with archive.open(backup_file.member_of(name)) as member, cursor.copy(statement) as copy:
                while block := member.read(_BLOCK_BYTES):
                    copy.write(block)
                    progress("restoring", 0.95 * (done := done + len(block)) / size)
        except (psycopg.DataError, psycopg.IntegrityError):
            raise backup_file.damaged(path, f"its table {name} cannot be read") from None
        if cursor.rowcount != table.rows:
            raise backup_file.damaged(
                path, f"its table {name} has {cursor.rowcount:,} rows of {table.rows:,}"
            )
    for name, value in manifest.sequences.items():
        cursor.execute("SELECT setval(format('store.%%I', %s::text), %s)", (name, value))
    cursor.execute("UPDATE store.installation SET gene_reference = %s", (manifest.gene_reference,))
