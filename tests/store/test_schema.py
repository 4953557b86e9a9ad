import re

import pytest
from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from primarysite.errors import PrimarysiteError
from primarysite.store import purge
from primarysite.store.database import SCHEMA_VERSION
from primarysite.store.migrate import alembic_config, migrate
from primarysite.store.tables import Base

DEFINITIONS = """
    SELECT conrelid::regclass || ' ' || conname || ' ' || pg_get_constraintdef(oid) FROM pg_constraint
    WHERE connamespace = 'store'::regnamespace
    UNION ALL SELECT replace(indexdef, ' WITH (fillfactor=''100'')', '') FROM pg_indexes WHERE schemaname = 'store'
    UNION ALL SELECT concat_ws(' ', relname, attnum, attname, format_type(atttypid, atttypmod), attnotnull,
                               attcollation, col_description(c.oid, attnum), obj_description(c.oid))
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
    WHERE relnamespace = 'store'::regnamespace AND relkind = 'r' AND attnum > 0
"""
CONTRACT = {
    "sample": "dataset sample_id patient_id patient_key cancer_type sample_type is_tumour sex age attributes",
    "patient": "patient_key survival_days survival_event",
    "assay": "dataset sample_id kind panel",
    "mutation": "dataset sample_id build chrom start_pos end_pos ref alt gene protein_change variant_class "
    "is_nonsynonymous vaf",
    "mutation_frequency": "dataset cancer_type gene mutated profiled",
    "segment": "dataset sample_id build chrom start_pos end_pos log2_ratio",
    "beta": "dataset sample_id probe_id beta",
    "expression": "dataset sample_id gene value kind unit",
    "gene_copy_number": "dataset sample_id gene value kind unit",
    "gene": "gene aliases chrom",
    "probe": "probe_id gene region",
    "panel_gene": "panel gene",
    "release": "dataset release created_at",
    "cohort_composition": "cohort cancer_type samples",
    "cohort_member": "cohort snapshot sample_id cancer_type",
    "model_version": "model version",
    "model_metric": "model version split metric value",
    "prediction": "id created_at dataset sample_id model version cancer_type probability status reason "
    "trained_on_patient",
    "prediction_probability": "prediction_id cancer_type probability rank",
    "prediction_input": "prediction_id assay_id kind",
    "prediction_evidence": "prediction_id finding weight",
    "job": "id kind state attempts error",
}


def test_models_and_migrations_agree(engine, empty_database):
    """Alembic's own comparison ignores checks, so the catalogues are compared too."""
    with empty_database.begin() as connection:
        connection.execute(text("CREATE SCHEMA store"))
        Base.metadata.create_all(connection)
        from_models = set(connection.scalars(text(DEFINITIONS)))
    with engine.connect() as connection:
        command.check(alembic_config(connection))
        migrated = {line for line in connection.scalars(text(DEFINITIONS)) if "alembic_version" not in line}
    assert migrated == from_models


@pytest.mark.parametrize("view", CONTRACT)
def test_views_have_their_promised_columns(engine, view):
    with engine.connect() as connection:
        columns = connection.execute(text(f"SELECT * FROM analytics.{view} LIMIT 0")).keys()
    assert set(CONTRACT[view].split()) <= set(columns)


def test_tables_and_views_are_commented_and_no_login_owns_a_view(engine):
    query = """
        SELECT relname, relkind = 'v' AND rolcanlogin AS by_login,
               obj_description(c.oid) IS NULL AND (relkind = 'r' OR nspname = 'analytics') AS is_bare
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_roles r ON r.oid = relowner
        WHERE nspname IN ('store', 'view_parts', 'analytics') AND relkind IN ('r', 'v') AND relname <> 'alembic_version'"""
    with engine.connect() as connection:
        assert [row for row in connection.execute(text(query)) if row.by_login or row.is_bare] == []


def test_every_table_with_a_dataset_has_row_level_security(engine):
    with engine.connect() as connection:
        secured = set(connection.scalars(text("SELECT relname FROM pg_class WHERE relrowsecurity")))
    telling = re.compile("dataset|sample|patient|assay_id|snapshot_id|prediction_id")
    own = {table.name for table in Base.metadata.tables.values() if any(map(telling.search, table.c.keys()))}
    # Views cannot read the first, and reach the second only through an assay.
    assert own - secured == {"dataset_grant", "tile"}


def test_erase_reaches_every_table_that_names_a_sample_or_patient():
    def is_reached(table):
        parents = (key.referred_table for key in table.foreign_key_constraints)
        return bool(purge.rows_of(table, [], [], ["key"])) or any(
            is_reached(own) for own in parents if own is not table
        )

    telling = re.compile("(sample|patient|assay|prediction)_(id|key)s?$")
    own = [table for table in Base.metadata.tables.values() if any(map(telling.search, table.c.keys()))]
    assert len(own) >= 12
    # These hold many samples in a row, and `sources.forget` edits them.
    assert {table.name for table in own if not is_reached(table)} == {"source_item", "source_file"}


def test_the_code_expects_the_last_migration():
    assert ScriptDirectory.from_config(alembic_config()).get_heads() == [SCHEMA_VERSION]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE store.prediction SET reason = 'x'",
        "UPDATE store.assay SET size = 0",
        "DELETE FROM store.promotion",
        "UPDATE store.audit SET actor = 'x'",
        "DELETE FROM store.audit",
        "TRUNCATE store.audit",
    ],
)
def test_history_cannot_be_rewritten(engine, statement):
    with engine.connect() as connection, pytest.raises(DBAPIError, match="never change"):
        connection.execute(text(statement))


def test_a_second_installation_can_share_the_server_and_a_later_schema_is_refused(empty_database):
    migrate(empty_database)
    migrate(empty_database)
    with empty_database.begin() as connection:
        connection.execute(text("UPDATE store.alembic_version SET version_num = '9999'"))
    with pytest.raises(PrimarysiteError, match="schema 9999, from a later release"):
        migrate(empty_database)
