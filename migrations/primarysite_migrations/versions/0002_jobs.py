"""Jobs that wait for many, and indexes for large installations."""

from primarysite_migrations.scripts import run_sql

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    run_sql("0002_jobs.sql")
