"""Files kept in the database, so that workers need no shared disk."""

from sqlalchemy import Column, DateTime, Integer, LargeBinary, Table, Text, func

from primarysite.store.tables.base import Base


def _chunks(name: str, comment: str) -> Table:
    return Table(
        name,
        Base.metadata,
        Column("key", Text, primary_key=True),
        Column("position", Integer, primary_key=True),
        Column(
            "data", LargeBinary, nullable=False, comment="At most 8 MB: a very large bytea breaks pg_dump."
        ),
        Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
        comment=comment,
    )


bundles = _chunks("bundle_chunk", "Model bundles, by their SHA-256.")
uploads = _chunks("upload_chunk", "Input files, by job and position, until the job has succeeded or expired.")
cache = _chunks("cache_chunk", "Feature tables, by a hash of their code's version and assays. Safe to empty.")
