"""Calls that rest on several datasets, calls whose data has changed, withdrawn versions, and tallies."""

from primarysite_migrations.scripts import run_sql

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    run_sql("0006_predictions.sql")
