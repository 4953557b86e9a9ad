"""Token roles, analysts, the audit log, erasure and the record of backups."""

from datetime import datetime

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

from primarysite_migrations.scripts import run_sql

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    _extend_tokens()
    _create_tables()
    run_sql("0005_access.sql")
    run_sql("0005_audit.sql")


def _extend_tokens() -> None:
    op.add_column(
        "token", sa.Column("role", sa.Text(), server_default="read", nullable=False), schema="store"
    )
    op.add_column("token", sa.Column("expires_at", sa.DateTime(timezone=True)), schema="store")
    op.create_check_constraint(
        op.f("token_role_known"), "token", "role IN ('read', 'submit', 'admin')", schema="store"
    )
    op.alter_column(
        "dataset_grant", "principal", comment="A login's name, token:ID or oidc:SUBJECT.", schema="store"
    )


def _created_at(default: str = "now()", comment: str | None = None) -> sa.Column[datetime]:
    return sa.Column(
        "created_at",
        sa.DateTime(timezone=True),
        server_default=sa.text(default),
        nullable=False,
        comment=comment,
    )


def _create_tables() -> None:
    op.create_table(
        "analyst",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("login", sa.Text(), nullable=False, unique=True),
        sa.Column(
            "verifier",
            sa.Text(),
            nullable=False,
            comment="SCRAM-SHA-256. The password itself is never stored.",
        ),
        sa.Column("connections", sa.Integer(), nullable=False),
        sa.Column("timeout_seconds", sa.Integer(), nullable=False),
        _created_at(),
        schema="store",
        comment="A login that reads schema analytics. A restore makes it again from this row.",
    )
    op.create_table(
        "audit",
        sa.Column("id", sa.Integer(), sa.Identity(), primary_key=True),
        _created_at("clock_timestamp()"),
        sa.Column(
            "actor",
            sa.Text(),
            nullable=False,
            comment="An account's or login's name, token:NAME or oidc:SUBJECT.",
        ),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("details", postgresql.JSONB(), nullable=False),
        sa.Column("dataset_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        schema="store",
        comment="An append-only log, mostly written by triggers. It names no patient.",
    )
    op.create_table(
        "erased",
        sa.Column(
            "digest",
            sa.LargeBinary(),
            primary_key=True,
            comment="SHA-256 of a patient's key, a sample's key, an assay or a withdrawn bundle.",
        ),
        _created_at(),
        schema="store",
        comment="What recognises an erased patient, should a file or a backup bring them back.",
    )
    op.create_table(
        "backup",
        sa.Column("id", sa.Integer(), sa.Identity(), primary_key=True),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("bytes", sa.BigInteger(), nullable=False),
        _created_at(comment="The moment whose rows it holds."),
        schema="store",
        comment="A backup that was written whole.",
    )
