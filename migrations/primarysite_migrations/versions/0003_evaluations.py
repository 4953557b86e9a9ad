"""Cross-validations, comparisons and analyses."""

from primarysite_migrations.scripts import run_sql

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    run_sql("0003_evaluations.sql")
