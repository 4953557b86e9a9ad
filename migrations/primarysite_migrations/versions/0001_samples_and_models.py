"""Datasets, mutations and segments, cohorts, models, predictions and jobs."""

import secrets

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

from primarysite.store.database import driver
from primarysite_migrations.scripts import run_sql

revision = "0001"
down_revision = None


def upgrade() -> None:
    _create_tables()
    _create_roles()
    run_sql("0001_access.sql")
    run_sql("0001_analytics.sql")


def _create_roles() -> None:
    connection = op.get_bind()
    name, password = f"primarysite_{secrets.token_hex(4)}", secrets.token_urlsafe(32)
    connection.execute(
        sa.text("INSERT INTO store.installation (name, console_password) VALUES (:name, :password)"),
        {"name": name, "password": password},
    )
    # Hashed here, since a server may log the statement.
    hashed = driver(connection).pgconn.encrypt_password(password.encode(), b"", b"scram-sha-256").decode()
    database = connection.scalar(sa.text("SELECT quote_ident(current_database())"))
    statements = f"""
        CREATE ROLE {name}_views NOLOGIN ROLE CURRENT_USER;
        CREATE ROLE {name}_analyst NOLOGIN;
        CREATE ROLE {name}_console LOGIN PASSWORD '{hashed}' IN ROLE {name}_analyst;
        ALTER ROLE {name}_console SET default_transaction_read_only = on;
        ALTER ROLE {name}_console SET jit = off;
        GRANT CONNECT ON DATABASE {database} TO {name}_analyst;
    """
    driver(connection).execute(statements.encode())


def _create_tables() -> None:
    op.create_table(
        "bundle_chunk",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column(
            "data",
            sa.LargeBinary(),
            nullable=False,
            comment="At most 8 MB: a very large bytea breaks pg_dump.",
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("key", "position", name=op.f("bundle_chunk_pkey")),
        schema="store",
        comment="Model bundles, by their SHA-256.",
    )
    op.create_table(
        "cache_chunk",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column(
            "data",
            sa.LargeBinary(),
            nullable=False,
            comment="At most 8 MB: a very large bytea breaks pg_dump.",
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("key", "position", name=op.f("cache_chunk_pkey")),
        schema="store",
        comment="Feature tables, by a hash of their code's version and assays. Safe to empty.",
    )
    op.create_table(
        "cohort",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("cohort_pkey")),
        sa.UniqueConstraint("name", name=op.f("cohort_name_key")),
        schema="store",
        comment="A saved selection. Its snapshot with the highest number is current.",
    )
    op.create_table(
        "dataset",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column(
            "restricted",
            sa.Boolean(),
            server_default=sa.text("false"),
            nullable=False,
            comment="Hidden from all but the principals in dataset_grant.",
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("dataset_pkey")),
        sa.UniqueConstraint("name", name=op.f("dataset_name_key")),
        schema="store",
        comment="A named line of releases. The one with the highest number is current.",
    )
    op.create_table(
        "gene",
        sa.Column("symbol", sa.Text(collation="C"), nullable=False),
        sa.Column("entrez_id", sa.Integer(), nullable=True),
        sa.Column("ensembl_ids", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("biotype", sa.Text(), nullable=False),
        sa.Column("previous_symbols", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("aliases", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("chrom", sa.Text(), nullable=True),
        sa.Column("hg19_start", sa.Integer(), nullable=True),
        sa.Column("hg19_end", sa.Integer(), nullable=True),
        sa.Column("hg38_start", sa.Integer(), nullable=True),
        sa.Column("hg38_end", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("symbol", name=op.f("gene_pkey")),
        schema="store",
        comment="A copy of the package's gene reference.",
    )
    op.create_table(
        "gene_set",
        sa.Column("collection", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("genes", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("collection", "name", name=op.f("gene_set_pkey")),
        schema="store",
        comment="Pathways and other sets of genes. A collection is one GMT file.",
    )
    op.create_table(
        "installation",
        sa.Column("is_only_row", sa.Boolean(), server_default=sa.text("true"), nullable=False),
        sa.Column(
            "name", sa.Text(), nullable=False, comment="Begins its roles' names, and its keys in Redis."
        ),
        sa.Column(
            "gene_reference", sa.Text(), nullable=True, comment="The version that the gene table holds."
        ),
        sa.Column(
            "console_password",
            sa.Text(),
            nullable=False,
            comment="Of the analyst's login that `primarysite sql` uses.",
        ),
        sa.CheckConstraint("is_only_row", name=op.f("installation_one_row")),
        sa.PrimaryKeyConstraint("is_only_row", name=op.f("installation_pkey")),
        schema="store",
        comment="This database's own roles. Roles belong to the server, which others may share.",
    )
    op.create_table(
        "job",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column(
            "parameters",
            postgresql.JSON(astext_type=sa.Text()),
            nullable=False,
            comment="Not jsonb, which refuses some file names.",
        ),
        sa.Column(
            "dataset_ids",
            postgresql.ARRAY(sa.Integer()),
            nullable=False,
            comment="Those whose samples it touches.",
        ),
        sa.Column("waits_for_id", sa.Integer(), nullable=True, comment="Starts once that has ended."),
        sa.Column("state", sa.Text(), server_default="queued", nullable=False),
        sa.Column(
            "attempts", sa.Integer(), server_default="0", nullable=False, comment="Only the last may publish."
        ),
        sa.Column("attempts_allowed", sa.Integer(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=True),
        sa.Column("progress", sa.Double(), nullable=True, comment="The fraction of the stage that is done."),
        sa.Column(
            "result",
            postgresql.JSON(astext_type=sa.Text()),
            nullable=True,
            comment="Not jsonb, which would reorder it.",
        ),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column(
            "sent_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When workers were last told of it.",
        ),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column(
            "lease_until",
            sa.DateTime(timezone=True),
            nullable=True,
            comment="Past this, its worker is taken for dead.",
        ),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.CheckConstraint(
            "(state = 'running') = (lease_until IS NOT NULL)", name=op.f("job_lease_while_running")
        ),
        sa.CheckConstraint("state <> 'failed' OR error IS NOT NULL", name=op.f("job_failure_has_cause")),
        sa.CheckConstraint(
            "state IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')", name=op.f("job_state_known")
        ),
        sa.ForeignKeyConstraint(["waits_for_id"], ["store.job.id"], name=op.f("job_waits_for_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("job_pkey")),
        schema="store",
        comment="A piece of work for the queue, and what came of it.",
    )
    op.create_index(
        "job_live",
        "job",
        ["id"],
        unique=False,
        schema="store",
        postgresql_where=sa.text("state IN ('queued', 'running')"),
    )
    op.create_table(
        "layout",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False, comment="SHA-256 of the names, one a line."),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column(
            "features", sa.LargeBinary(), nullable=False, comment="The same text, compressed with zstd."
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("layout_pkey")),
        sa.UniqueConstraint("digest", name=op.f("layout_digest_key")),
        schema="store",
        comment="A sorted list of features, along which the tiles of matrix assays run.",
    )
    op.create_table(
        "layout_feature",
        sa.Column("layout_id", sa.Integer(), nullable=False),
        sa.Column("block", sa.SmallInteger(), nullable=False),
        sa.Column("place", sa.SmallInteger(), nullable=False, comment="Its first byte in the tile."),
        sa.Column("feature", sa.Text(collation="C"), nullable=False),
        sa.PrimaryKeyConstraint("layout_id", "feature", name=op.f("layout_feature_pkey")),
        schema="store",
        comment="Where a layout keeps each feature.",
    )
    op.create_table(
        "model",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("model_pkey")),
        sa.UniqueConstraint("name", name=op.f("model_name_key")),
        schema="store",
        comment="A named line of versions.",
    )
    op.create_table(
        "mutation",
        sa.Column("dataset_id", sa.Integer(), nullable=False, comment="For row-level security."),
        sa.Column("assay_id", sa.Integer(), nullable=False),
        sa.Column(
            "start_pos", sa.Integer(), nullable=False, comment="1-based and closed, on the assay's build."
        ),
        sa.Column("end_pos", sa.Integer(), nullable=False),
        sa.Column(
            "vaf",
            sa.Double(),
            nullable=True,
            comment="The fraction of the tumour's reads that carry the variant.",
        ),
        sa.Column("depth", sa.Integer(), nullable=True),
        sa.Column("chrom", sa.Text(), nullable=False),
        sa.Column("ref", sa.Text(), nullable=True, comment="As in a MAF: '-' for an insertion."),
        sa.Column("alt", sa.Text(), nullable=True),
        sa.Column("variant_type", sa.Text(), nullable=True),
        sa.Column("variant_class", sa.Text(), nullable=True),
        sa.Column(
            "gene", sa.Text(collation="C"), nullable=True, comment="The current symbol, where one gene fits."
        ),
        sa.Column("protein_change", sa.Text(), nullable=True),
        sa.Column(
            "context",
            sa.Text(),
            nullable=True,
            comment="The reference bases around it, where the file gives them.",
        ),
        sa.CheckConstraint(
            "start_pos > 0 AND end_pos >= start_pos", name=op.f("mutation_positions_in_order")
        ),
        schema="store",
        comment="Somatic calls.",
    )
    op.create_index(
        op.f("mutation_assay_id_gene_idx"), "mutation", ["assay_id", "gene"], unique=False, schema="store"
    )
    op.create_table(
        "panel_gene",
        sa.Column("panel", sa.Text(), nullable=False),
        sa.Column("gene", sa.Text(collation="C"), nullable=False),
        sa.PrimaryKeyConstraint("panel", "gene", name=op.f("panel_gene_pkey")),
        schema="store",
        comment="The genes that a targeted panel sequences.",
    )
    op.create_index(op.f("panel_gene_gene_idx"), "panel_gene", ["gene"], unique=False, schema="store")
    op.create_table(
        "probe",
        sa.Column("probe_id", sa.Text(collation="C"), nullable=False),
        sa.Column("chrom", sa.Text(), nullable=True),
        sa.Column("hg19_pos", sa.Integer(), nullable=True),
        sa.Column("hg38_pos", sa.Integer(), nullable=True),
        sa.Column("gene", sa.Text(collation="C"), nullable=True),
        sa.Column("genes", postgresql.ARRAY(sa.Text()), nullable=True),
        sa.Column("region", sa.Text(), nullable=True),
        sa.Column("island_relation", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("probe_id", name=op.f("probe_pkey")),
        schema="store",
        comment="Methylation probes, from the manifests that were added.",
    )
    op.create_index(op.f("probe_gene_idx"), "probe", ["gene"], unique=False, schema="store")
    op.create_table(
        "segment",
        sa.Column("dataset_id", sa.Integer(), nullable=False, comment="For row-level security."),
        sa.Column("assay_id", sa.Integer(), nullable=False),
        sa.Column(
            "start_pos", sa.Integer(), nullable=False, comment="1-based and closed, on the assay's build."
        ),
        sa.Column("end_pos", sa.Integer(), nullable=False),
        sa.Column(
            "log2_ratio",
            sa.Double(),
            nullable=False,
            comment="Double, so 0.3 is not above a threshold of 0.3.",
        ),
        sa.Column("probes", sa.Integer(), nullable=True),
        sa.Column("chrom", sa.Text(), nullable=False),
        sa.CheckConstraint("start_pos > 0 AND end_pos >= start_pos", name=op.f("segment_positions_in_order")),
        schema="store",
        comment="Copy-number segments.",
    )
    op.create_index(op.f("segment_assay_id_idx"), "segment", ["assay_id"], unique=False, schema="store")
    op.create_table(
        "tile",
        sa.Column("assay_id", sa.Integer(), nullable=False),
        sa.Column("block", sa.Integer(), nullable=False),
        sa.Column(
            "cells",
            sa.LargeBinary(),
            nullable=False,
            comment="Little-endian float32; missing is NaN. See real_at().",
        ),
        sa.PrimaryKeyConstraint("assay_id", "block", name=op.f("tile_pkey")),
        schema="store",
        comment="The values of matrix assays. Views reach a tile only through an assay that the reader may see.",
    )
    op.create_table(
        "token",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column(
            "secret_hash",
            sa.LargeBinary(),
            nullable=False,
            comment="SHA-256. The token itself is never stored.",
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("revoked_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("token_pkey")),
        sa.UniqueConstraint("secret_hash", name=op.f("token_secret_hash_key")),
        schema="store",
        comment="A bearer token of the API.",
    )
    op.create_index(
        "token_live_name",
        "token",
        ["name"],
        unique=True,
        schema="store",
        postgresql_where=sa.text("revoked_at IS NULL"),
    )
    op.create_table(
        "upload_chunk",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column(
            "data",
            sa.LargeBinary(),
            nullable=False,
            comment="At most 8 MB: a very large bytea breaks pg_dump.",
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("key", "position", name=op.f("upload_chunk_pkey")),
        schema="store",
        comment="Input files, by job and position, until the job has succeeded or expired.",
    )
    op.create_table(
        "dataset_grant",
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("principal", sa.Text(), nullable=False, comment="A login's name, or token:ID."),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["store.dataset.id"], name=op.f("dataset_grant_dataset_id_fkey")
        ),
        sa.PrimaryKeyConstraint("dataset_id", "principal", name=op.f("dataset_grant_pkey")),
        schema="store",
        comment="Lets a principal see a restricted dataset.",
    )
    op.create_table(
        "release",
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column(
            "gene_reference",
            sa.Text(),
            nullable=False,
            comment="Version of the table that resolved its new genes.",
        ),
        sa.Column(
            "namespace",
            sa.Text(),
            nullable=True,
            comment="Shared by datasets whose ids name the same patients.",
        ),
        sa.Column("patient_pattern", sa.Text(), nullable=True, comment="Finds a patient's id in a sample's."),
        sa.Column(
            "changes",
            postgresql.JSONB(none_as_null=True, astext_type=sa.Text()),
            nullable=False,
            comment="Counts of what differs from the release before.",
        ),
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.CheckConstraint("number > 0", name=op.f("release_number_positive")),
        sa.ForeignKeyConstraint(["dataset_id"], ["store.dataset.id"], name=op.f("release_dataset_id_fkey")),
        sa.ForeignKeyConstraint(["job_id"], ["store.job.id"], name=op.f("release_job_id_fkey")),
        sa.PrimaryKeyConstraint("dataset_id", "number", name=op.f("release_pkey")),
        sa.UniqueConstraint("job_id", name=op.f("release_job_id_key")),
        schema="store",
        comment="An immutable set of assays, replicate choices and sample facts.",
    )
    op.create_table(
        "sample",
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("sample_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["dataset_id"], ["store.dataset.id"], name=op.f("sample_dataset_id_fkey")),
        sa.PrimaryKeyConstraint("dataset_id", "sample_id", name=op.f("sample_pkey")),
        schema="store",
        comment="A sample's identity in a dataset. What is known of it is in sample_fact.",
    )
    op.create_table(
        "snapshot",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("cohort_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("selection", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=False),
        sa.Column(
            "releases",
            postgresql.JSONB(none_as_null=True, astext_type=sa.Text()),
            nullable=False,
            comment="The release of each dataset that it was taken from.",
        ),
        sa.Column("content_hash", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(["cohort_id"], ["store.cohort.id"], name=op.f("snapshot_cohort_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("snapshot_pkey")),
        sa.UniqueConstraint("cohort_id", "number", name=op.f("snapshot_cohort_id_number_key")),
        schema="store",
        comment="The samples, labels and assays that a selection gave at one time.",
    )
    op.create_table(
        "assay",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("sample_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("aliquot", sa.Text(), nullable=False),
        sa.Column("build", sa.Text(), nullable=True),
        sa.Column("unit", sa.Text(), nullable=True),
        sa.Column("platform", sa.Text(), nullable=True),
        sa.Column(
            "panel", sa.Text(), nullable=True, comment="As given with the file; a sample sheet overrides it."
        ),
        sa.Column(
            "size",
            sa.Integer(),
            nullable=False,
            comment="Calls, segments or features. 0 is assayed, with nothing found.",
        ),
        sa.Column("layout_id", sa.Integer(), nullable=True),
        sa.Column("source_file", sa.Text(), nullable=False),
        sa.Column(
            "content_hash",
            sa.LargeBinary(),
            nullable=False,
            comment="SHA-256 of its description and parsed values.",
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.CheckConstraint("build IN ('hg19', 'hg38')", name=op.f("assay_build_known")),
        sa.CheckConstraint(
            "kind IN ('mutations', 'segments') OR (layout_id IS NOT NULL AND unit IS NOT NULL)",
            name=op.f("assay_matrix_is_described"),
        ),
        sa.CheckConstraint(
            "kind IN ('mutations', 'segments', 'gene_copy_number', 'sbs96', 'methylation', 'mrna', 'lncrna', 'mirna')",
            name=op.f("assay_kind_known"),
        ),
        sa.CheckConstraint(
            "kind NOT IN ('mutations', 'segments') OR build IS NOT NULL", name=op.f("assay_loci_have_build")
        ),
        sa.CheckConstraint("size >= 0", name=op.f("assay_size_not_negative")),
        sa.ForeignKeyConstraint(
            ["dataset_id", "sample_id"],
            ["store.sample.dataset_id", "store.sample.sample_id"],
            name=op.f("assay_dataset_id_sample_id_fkey"),
        ),
        sa.ForeignKeyConstraint(["layout_id"], ["store.layout.id"], name=op.f("assay_layout_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("assay_pkey")),
        sa.UniqueConstraint("content_hash", "dataset_id", name=op.f("assay_content_hash_dataset_id_key")),
        schema="store",
        comment="One immutable measurement of one sample. Invisible until a release names it.",
    )
    op.create_table(
        "model_version",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("parameters", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=False),
        sa.Column("seed", sa.Integer(), nullable=False),
        sa.Column("classes", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("libraries", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=False),
        sa.Column(
            "snapshot_id",
            sa.Integer(),
            nullable=True,
            comment="What it was trained on; NULL if that happened elsewhere.",
        ),
        sa.Column(
            "bundle_key",
            sa.Text(),
            nullable=False,
            comment="The bundle's SHA-256, and its key in bundle_chunk.",
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(["model_id"], ["store.model.id"], name=op.f("model_version_model_id_fkey")),
        sa.ForeignKeyConstraint(
            ["snapshot_id"], ["store.snapshot.id"], name=op.f("model_version_snapshot_id_fkey")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("model_version_pkey")),
        sa.UniqueConstraint("model_id", "number", name=op.f("model_version_model_id_number_key")),
        schema="store",
        comment="An immutable trained model.",
    )
    op.create_table(
        "sample_fact",
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("sample_id", sa.Text(), nullable=False),
        sa.Column(
            "sample_key", sa.Text(), nullable=False, comment="Equal in all datasets that hold this sample."
        ),
        sa.Column("patient_id", sa.Text(), nullable=False),
        sa.Column(
            "patient_key", sa.Text(), nullable=False, comment="Equal in all datasets that hold this patient."
        ),
        sa.Column("cancer_type", sa.Text(), nullable=True),
        sa.Column("sample_type", sa.Text(), nullable=True),
        sa.Column("is_tumour", sa.Boolean(), nullable=False),
        sa.Column("sex", sa.Text(), nullable=True),
        sa.Column("age", sa.Double(), nullable=True, comment="In years."),
        sa.Column("survival_days", sa.Double(), nullable=True),
        sa.Column("survival_event", sa.Boolean(), nullable=True),
        sa.Column(
            "attributes",
            postgresql.JSONB(none_as_null=True, astext_type=sa.Text()),
            nullable=False,
            comment="The sheets' other columns.",
        ),
        sa.Column(
            "stated",
            postgresql.JSONB(none_as_null=True, astext_type=sa.Text()),
            nullable=False,
            comment="The sheets' cells, from which the other columns derive.",
        ),
        sa.Column("since_release", sa.Integer(), nullable=False),
        sa.Column(
            "until_release",
            sa.Integer(),
            nullable=True,
            comment="The first release without this row; NULL while it is current.",
        ),
        sa.CheckConstraint("sex IN ('female', 'male')", name=op.f("sample_fact_sex_known")),
        sa.CheckConstraint("age >= 0", name=op.f("sample_fact_age_not_negative")),
        sa.CheckConstraint("until_release > since_release", name=op.f("sample_fact_releases_in_order")),
        sa.ForeignKeyConstraint(
            ["dataset_id", "sample_id"],
            ["store.sample.dataset_id", "store.sample.sample_id"],
            name=op.f("sample_fact_dataset_id_sample_id_fkey"),
        ),
        sa.ForeignKeyConstraint(
            ["dataset_id", "since_release"],
            ["store.release.dataset_id", "store.release.number"],
            name=op.f("sample_fact_dataset_id_since_release_fkey"),
        ),
        sa.ForeignKeyConstraint(
            ["dataset_id", "until_release"],
            ["store.release.dataset_id", "store.release.number"],
            name=op.f("sample_fact_dataset_id_until_release_fkey"),
        ),
        sa.PrimaryKeyConstraint("dataset_id", "sample_id", "since_release", name=op.f("sample_fact_pkey")),
        schema="store",
        comment="What a run of releases says of a sample and its patient.",
    )
    op.create_index(
        "sample_fact_current",
        "sample_fact",
        ["dataset_id", "sample_id"],
        unique=True,
        schema="store",
        postgresql_where=sa.text("until_release IS NULL"),
    )
    op.create_index(
        op.f("sample_fact_patient_key_idx"), "sample_fact", ["patient_key"], unique=False, schema="store"
    )
    op.create_table(
        "snapshot_sample",
        sa.Column("snapshot_id", sa.Integer(), nullable=False),
        sa.Column("sample_key", sa.Text(), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("sample_id", sa.Text(), nullable=False),
        sa.Column("patient_key", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column(
            "tissue", sa.Text(), nullable=True, comment="For a NORMAL member, its patient's cancer type."
        ),
        sa.Column("sample_type", sa.Text(), nullable=True),
        sa.Column("is_tumour", sa.Boolean(), nullable=False),
        sa.Column("sex", sa.Text(), nullable=True),
        sa.Column("biopsy_site", sa.Text(), nullable=True),
        sa.Column("kinds", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.ForeignKeyConstraint(
            ["dataset_id", "sample_id"],
            ["store.sample.dataset_id", "store.sample.sample_id"],
            name=op.f("snapshot_sample_dataset_id_sample_id_fkey"),
        ),
        sa.ForeignKeyConstraint(
            ["snapshot_id"], ["store.snapshot.id"], name=op.f("snapshot_sample_snapshot_id_fkey")
        ),
        sa.PrimaryKeyConstraint("snapshot_id", "sample_key", name=op.f("snapshot_sample_pkey")),
        schema="store",
        comment="A member. A sample that several datasets hold is one member.",
    )
    op.create_table(
        "evaluation",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("split", sa.Text(), nullable=False, comment="test, cv, or a cohort's name."),
        sa.Column("snapshot_id", sa.Integer(), nullable=True),
        sa.Column(
            "scores",
            postgresql.JSONB(none_as_null=True, astext_type=sa.Text()),
            nullable=False,
            comment="overall, per_type and confusion.",
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["snapshot_id"], ["store.snapshot.id"], name=op.f("evaluation_snapshot_id_fkey")
        ),
        sa.ForeignKeyConstraint(
            ["version_id"], ["store.model_version.id"], name=op.f("evaluation_version_id_fkey")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("evaluation_pkey")),
        schema="store",
        comment="A version's scores on one set of samples. The views show the last of each split.",
    )
    op.create_index(
        op.f("evaluation_version_id_split_id_idx"),
        "evaluation",
        ["version_id", "split", "id"],
        unique=False,
        schema="store",
    )
    op.create_table(
        "model_sample",
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("sample_key", sa.Text(), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("sample_id", sa.Text(), nullable=False),
        sa.Column("patient_key", sa.Text(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.CheckConstraint("part IN ('train', 'test')", name=op.f("model_sample_part_known")),
        sa.ForeignKeyConstraint(
            ["dataset_id", "sample_id"],
            ["store.sample.dataset_id", "store.sample.sample_id"],
            name=op.f("model_sample_dataset_id_sample_id_fkey"),
        ),
        sa.ForeignKeyConstraint(
            ["version_id"], ["store.model_version.id"], name=op.f("model_sample_version_id_fkey")
        ),
        sa.PrimaryKeyConstraint("version_id", "sample_key", name=op.f("model_sample_pkey")),
        schema="store",
        comment="A version's split.",
    )
    op.create_table(
        "prediction",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column(
            "release",
            sa.Integer(),
            nullable=False,
            comment="The dataset's release that the sample was read from.",
        ),
        sa.Column("sample_id", sa.Text(), nullable=False),
        sa.Column("cancer_type", sa.Text(), nullable=True),
        sa.Column("probability", sa.Double(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column(
            "trained_on_patient", sa.Boolean(), nullable=True, comment="NULL for a model trained elsewhere."
        ),
        sa.Column(
            "probabilities",
            postgresql.ARRAY(sa.Double()),
            nullable=False,
            comment="In the order of the version's classes.",
        ),
        sa.Column("prediction_set", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("warnings", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column(
            "evidence",
            postgresql.JSONB(none_as_null=True, astext_type=sa.Text()),
            nullable=False,
            comment="evidence, votes, organ and prior.",
        ),
        sa.Column(
            "input_hash",
            sa.LargeBinary(),
            nullable=False,
            comment="Of all that the call rests on, so it is stored once.",
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.CheckConstraint(
            "(status = 'unclassifiable') = (cancer_type IS NULL)",
            name=op.f("prediction_call_unless_unclassifiable"),
        ),
        sa.CheckConstraint(
            "(status = 'unclassifiable') = (reason IS NOT NULL)",
            name=op.f("prediction_reason_if_unclassifiable"),
        ),
        sa.CheckConstraint(
            "status IN ('confident', 'uncertain', 'unclassifiable')", name=op.f("prediction_status_known")
        ),
        sa.CheckConstraint("probability BETWEEN 0 AND 1", name=op.f("prediction_probability_in_range")),
        sa.ForeignKeyConstraint(
            ["dataset_id", "release"],
            ["store.release.dataset_id", "store.release.number"],
            name=op.f("prediction_dataset_id_release_fkey"),
        ),
        sa.ForeignKeyConstraint(
            ["dataset_id", "sample_id"],
            ["store.sample.dataset_id", "store.sample.sample_id"],
            name=op.f("prediction_dataset_id_sample_id_fkey"),
        ),
        sa.ForeignKeyConstraint(
            ["version_id"], ["store.model_version.id"], name=op.f("prediction_version_id_fkey")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("prediction_pkey")),
        schema="store",
        comment="One immutable call.",
    )
    op.create_index(
        op.f("prediction_sample_id_version_id_dataset_id_id_idx"),
        "prediction",
        ["sample_id", "version_id", "dataset_id", "id"],
        unique=False,
        schema="store",
    )
    op.create_index(
        op.f("prediction_version_id_id_idx"), "prediction", ["version_id", "id"], unique=False, schema="store"
    )
    op.create_table(
        "promotion",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("promoted_by", sa.Text(), server_default=sa.text("SESSION_USER"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["model_id", "number"],
            ["store.model_version.model_id", "store.model_version.number"],
            name=op.f("promotion_model_id_number_fkey"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("promotion_pkey")),
        schema="store",
        comment="An append-only log. A model's last row names the version that serves.",
    )
    op.create_index(
        op.f("promotion_model_id_id_idx"), "promotion", ["model_id", "id"], unique=False, schema="store"
    )
    op.create_table(
        "release_assay",
        sa.Column("assay_id", sa.Integer(), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("sample_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column(
            "is_chosen", sa.Boolean(), nullable=False, comment="The one replicate that views and cohorts use."
        ),
        sa.Column(
            "panel", sa.Text(), nullable=True, comment="The genes sequenced; NULL for an exome or genome."
        ),
        sa.Column("since_release", sa.Integer(), nullable=False),
        sa.Column(
            "until_release",
            sa.Integer(),
            nullable=True,
            comment="The first release without this row; NULL while it is current.",
        ),
        sa.CheckConstraint("until_release > since_release", name=op.f("release_assay_releases_in_order")),
        sa.ForeignKeyConstraint(["assay_id"], ["store.assay.id"], name=op.f("release_assay_assay_id_fkey")),
        sa.ForeignKeyConstraint(
            ["dataset_id", "sample_id"],
            ["store.sample.dataset_id", "store.sample.sample_id"],
            name=op.f("release_assay_dataset_id_sample_id_fkey"),
        ),
        sa.ForeignKeyConstraint(
            ["dataset_id", "since_release"],
            ["store.release.dataset_id", "store.release.number"],
            name=op.f("release_assay_dataset_id_since_release_fkey"),
        ),
        sa.ForeignKeyConstraint(
            ["dataset_id", "until_release"],
            ["store.release.dataset_id", "store.release.number"],
            name=op.f("release_assay_dataset_id_until_release_fkey"),
        ),
        sa.PrimaryKeyConstraint("assay_id", "since_release", name=op.f("release_assay_pkey")),
        schema="store",
        comment="An assay's place in a run of releases.",
    )
    op.create_index(
        op.f("release_assay_kind_dataset_id_idx"),
        "release_assay",
        ["kind", "dataset_id"],
        unique=False,
        schema="store",
    )
    op.create_index(
        "release_assay_one_chosen",
        "release_assay",
        ["dataset_id", "sample_id", "kind"],
        unique=True,
        schema="store",
        postgresql_where=sa.text("is_chosen AND until_release IS NULL"),
    )
    op.create_index(
        op.f("release_assay_sample_id_kind_idx"),
        "release_assay",
        ["sample_id", "kind"],
        unique=False,
        schema="store",
    )
    op.create_table(
        "snapshot_assay",
        sa.Column("snapshot_id", sa.Integer(), nullable=False),
        sa.Column("sample_key", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False, comment="The assay's."),
        sa.Column("assay_id", sa.Integer(), nullable=False),
        sa.Column("panel", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["assay_id"], ["store.assay.id"], name=op.f("snapshot_assay_assay_id_fkey")),
        sa.ForeignKeyConstraint(
            ["snapshot_id", "sample_key"],
            ["store.snapshot_sample.snapshot_id", "store.snapshot_sample.sample_key"],
            name=op.f("snapshot_assay_snapshot_id_sample_key_fkey"),
        ),
        sa.PrimaryKeyConstraint("snapshot_id", "sample_key", "kind", name=op.f("snapshot_assay_pkey")),
        schema="store",
        comment="A member's assay of one kind.",
    )
    op.create_index(
        op.f("snapshot_assay_assay_id_idx"), "snapshot_assay", ["assay_id"], unique=False, schema="store"
    )
    op.create_table(
        "prediction_input",
        sa.Column("prediction_id", sa.Integer(), nullable=False),
        sa.Column("assay_id", sa.Integer(), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False, comment="The assay's."),
        sa.ForeignKeyConstraint(
            ["assay_id"], ["store.assay.id"], name=op.f("prediction_input_assay_id_fkey")
        ),
        sa.ForeignKeyConstraint(
            ["prediction_id"], ["store.prediction.id"], name=op.f("prediction_input_prediction_id_fkey")
        ),
        sa.PrimaryKeyConstraint("prediction_id", "assay_id", name=op.f("prediction_input_pkey")),
        schema="store",
        comment="An assay that a prediction read.",
    )
    op.create_index(
        op.f("prediction_input_assay_id_idx"), "prediction_input", ["assay_id"], unique=False, schema="store"
    )
