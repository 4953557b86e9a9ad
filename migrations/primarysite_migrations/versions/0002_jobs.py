"""Jobs that wait for many, and indexes and counts for large installations."""

from primarysite_migrations.scripts import run_sql

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for part in ("jobs", "indexes", "counts"):
        run_sql(f"0002_{part}.sql")
