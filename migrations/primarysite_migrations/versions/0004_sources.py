"""Sources, schedules, corrections and challengers."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

from primarysite_migrations.scripts import run_sql

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "service_turn",
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("next_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column(
            "paused_until",
            sa.DateTime(timezone=True),
            nullable=True,
            comment="As the service asked, by Retry-After.",
        ),
        sa.PrimaryKeyConstraint("service", name=op.f("service_turn_pkey")),
        schema="store",
        comment="When any worker may next ask something of an outside service.",
    )
    op.create_table(
        "cohort_follow",
        sa.Column("cohort_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["cohort_id"], ["store.cohort.id"], name=op.f("cohort_follow_cohort_id_fkey")
        ),
        sa.PrimaryKeyConstraint("cohort_id", name=op.f("cohort_follow_pkey")),
        schema="store",
        comment="A cohort that gets a snapshot after each release of its datasets.",
    )
    op.create_table(
        "correction",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("sample_id", sa.Text(), nullable=False),
        sa.Column(
            "cells",
            postgresql.JSONB(none_as_null=True, astext_type=sa.Text()),
            nullable=False,
            comment="As in a sample sheet.",
        ),
        sa.Column("is_excluded", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("made_by", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("withdrawn_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["store.dataset.id"], name=op.f("correction_dataset_id_fkey")
        ),
        sa.ForeignKeyConstraint(["job_id"], ["store.job.id"], name=op.f("correction_job_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("correction_pkey")),
        schema="store",
        comment="A user's word on a sample. It holds in every later release, until it is withdrawn.",
    )
    op.create_index(
        op.f("correction_dataset_id_sample_id_idx"),
        "correction",
        ["dataset_id", "sample_id"],
        unique=False,
        schema="store",
    )
    op.create_table(
        "event",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("dataset_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("job_id", sa.Integer(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column(
            "send_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=True,
            comment="When the webhook is next tried; NULL once that is over.",
        ),
        sa.Column("send_error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["job_id"], ["store.job.id"], name=op.f("event_job_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("event_pkey")),
        schema="store",
        comment="News for the administrator, shown by `status` and sent to the webhook.",
    )
    op.create_index(
        "event_unsent",
        "event",
        ["id"],
        unique=False,
        schema="store",
        postgresql_where=sa.text("send_at IS NOT NULL"),
    )
    op.create_table(
        "label_rule",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column(
            "conditions",
            postgresql.JSONB(none_as_null=True, astext_type=sa.Text()),
            nullable=False,
            comment="A pattern for each characteristic. All must match.",
        ),
        sa.Column("cancer_type", sa.Text(), nullable=True),
        sa.Column("sample_type", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["store.dataset.id"], name=op.f("label_rule_dataset_id_fkey")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("label_rule_pkey")),
        schema="store",
        comment="Labels the samples whose characteristics match.",
    )
    op.create_table(
        "model_follow",
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("cohort_id", sa.Integer(), nullable=False),
        sa.Column("needs_approval", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["cohort_id"], ["store.cohort.id"], name=op.f("model_follow_cohort_id_fkey")),
        sa.ForeignKeyConstraint(["model_id"], ["store.model.id"], name=op.f("model_follow_model_id_fkey")),
        sa.PrimaryKeyConstraint("model_id", name=op.f("model_follow_pkey")),
        schema="store",
        comment="A model that is trained again on each new snapshot of a cohort.",
    )
    op.create_table(
        "schedule",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("cron", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("parameters", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=False),
        sa.Column("dataset_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("next_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("last_job_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["last_job_id"], ["store.job.id"], name=op.f("schedule_last_job_id_fkey")),
        sa.PrimaryKeyConstraint("name", name=op.f("schedule_pkey")),
        schema="store",
        comment="Makes a job at the times of a cron expression.",
    )
    op.create_table(
        "source",
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("settings", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=False),
        sa.Column(
            "published",
            sa.Text(),
            nullable=True,
            comment="A digest of what it last published. Until that changes, a sync makes no release.",
        ),
        sa.Column(
            "held",
            postgresql.JSONB(none_as_null=True, astext_type=sa.Text()),
            nullable=True,
            comment="The digest and losses of a sync that awaits approval.",
        ),
        sa.Column("last_job_id", sa.Integer(), nullable=True),
        sa.Column("last_good_sync_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(["dataset_id"], ["store.dataset.id"], name=op.f("source_dataset_id_fkey")),
        sa.ForeignKeyConstraint(["last_job_id"], ["store.job.id"], name=op.f("source_last_job_id_fkey")),
        sa.PrimaryKeyConstraint("dataset_id", name=op.f("source_pkey")),
        schema="store",
        comment="Where a dataset's releases come from.",
    )
    op.create_table(
        "release_origin",
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("release", sa.Integer(), nullable=False),
        sa.Column("version", sa.Text(), nullable=True, comment="The service's own name for it."),
        sa.Column(
            "pipelines",
            postgresql.JSONB(none_as_null=True, astext_type=sa.Text()),
            nullable=False,
            comment="How each kind, series or table was processed.",
        ),
        sa.ForeignKeyConstraint(
            ["dataset_id", "release"],
            ["store.release.dataset_id", "store.release.number"],
            name=op.f("release_origin_dataset_id_release_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("dataset_id", "release", name=op.f("release_origin_pkey")),
        schema="store",
        comment="What its source said of a release.",
    )
    op.create_table(
        "source_item",
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column(
            "version",
            sa.Text(),
            nullable=True,
            comment="A digest of what the service says of it, if anything.",
        ),
        sa.Column("checksum", sa.Text(), nullable=False, comment="Of its content, and of how it was read."),
        sa.Column("assay_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column(
            "samples",
            postgresql.JSONB(none_as_null=True, astext_type=sa.Text()),
            nullable=False,
            comment="What it states of each sample, by id.",
        ),
        sa.Column("patients", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=False),
        sa.Column("pipelines", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=False),
        sa.Column("not_read", sa.Text(), nullable=True, comment="Why a search's find was passed over."),
        sa.ForeignKeyConstraint(
            ["dataset_id"],
            ["store.source.dataset_id"],
            name=op.f("source_item_dataset_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("dataset_id", "key", name=op.f("source_item_pkey")),
        schema="store",
        comment="What a file, series, study or folder gave when last read, be it published or not yet.",
    )
    op.create_table(
        "challenge",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("champion", sa.Integer(), nullable=False),
        sa.Column("challenger", sa.Integer(), nullable=False),
        sa.Column("snapshot_id", sa.Integer(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("reasons", postgresql.ARRAY(sa.Text()), nullable=False, comment="Why it was refused."),
        sa.Column(
            "comparison",
            postgresql.JSONB(none_as_null=True, astext_type=sa.Text()),
            nullable=False,
            comment="Both versions' scores, overall and by type.",
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.CheckConstraint(
            "outcome IN ('promoted', 'refused', 'waiting', 'rejected', 'superseded')",
            name=op.f("challenge_outcome_known"),
        ),
        sa.ForeignKeyConstraint(
            ["model_id", "challenger"],
            ["store.model_version.model_id", "store.model_version.number"],
            name=op.f("challenge_model_id_challenger_fkey"),
        ),
        sa.ForeignKeyConstraint(
            ["model_id", "champion"],
            ["store.model_version.model_id", "store.model_version.number"],
            name=op.f("challenge_model_id_champion_fkey"),
        ),
        sa.ForeignKeyConstraint(
            ["snapshot_id"], ["store.snapshot.id"], name=op.f("challenge_snapshot_id_fkey")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("challenge_pkey")),
        schema="store",
        comment="A new version against the one that served, on patients that no version trained on.",
    )
    op.create_table(
        "source_file",
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("item", sa.Text(), nullable=False),
        sa.Column("name_digest", sa.Text(), nullable=False, comment="A name may hold a patient's."),
        sa.Column("stamp", sa.Text(), nullable=True, comment="A digest of a local file's size and times."),
        sa.Column("checksum", sa.Text(), nullable=False),
        sa.Column(
            "context",
            sa.Text(),
            nullable=True,
            comment="A digest of what options and other files say of it. NULL if it must always be read.",
        ),
        sa.Column(
            "subjects",
            postgresql.ARRAY(sa.BigInteger()),
            nullable=False,
            comment="A hash of each sample and kind in it, to find files that share an assay.",
        ),
        sa.Column("assay_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.ForeignKeyConstraint(
            ["dataset_id", "item"],
            ["store.source_item.dataset_id", "store.source_item.key"],
            name=op.f("source_file_dataset_id_item_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("dataset_id", "item", "name_digest", name=op.f("source_file_pkey")),
        schema="store",
        comment="A file among an item's several, so that it is not read again when another changes.",
    )
    op.create_table(
        "challenge_call",
        sa.Column("challenge_id", sa.Integer(), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("sample_id", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=True),
        sa.Column("is_held_out", sa.Boolean(), nullable=False),
        sa.Column("champion_call", sa.Text(), nullable=True),
        sa.Column("challenger_call", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["challenge_id"], ["store.challenge.id"], name=op.f("challenge_call_challenge_id_fkey")
        ),
        sa.ForeignKeyConstraint(
            ["dataset_id", "sample_id"],
            ["store.sample.dataset_id", "store.sample.sample_id"],
            name=op.f("challenge_call_dataset_id_sample_id_fkey"),
        ),
        sa.PrimaryKeyConstraint("challenge_id", "dataset_id", "sample_id", name=op.f("challenge_call_pkey")),
        schema="store",
        comment="A call that a challenger's promotion would change.",
    )
    run_sql("0004_sources.sql")
