"""What each release stored must open whole. `scripts/freeze_stored.py` wrote these files, from simulated tumours."""

import gzip
import json
from collections import Counter
from pathlib import Path

import pytest
from sqlalchemy import text

from primarysite.jobs import cohort
from primarysite.jobs.context import Context
from primarysite.local import stack
from primarysite.measurements import no_progress
from primarysite.settings import Settings
from primarysite.store import backup_file, cohorts, restore, tokens
from primarysite.store.database import SCHEMA_VERSION, bare_transaction, engine_for, transaction
from support import refusal, run, sql

STORED = Path(__file__).parents[1] / "stored"
RELEASES = sorted(path.name for path in STORED.iterdir())
BUNDLES = sorted(str(path.relative_to(STORED)) for path in STORED.glob("*/*.bundle"))


def expected(release):
    return json.loads(gzip.decompress((STORED / release / "expected.json.gz").read_bytes()))


def load_unmigrated(database, release):
    path = STORED / release / "database.backup"
    with backup_file.opened(path) as (archive, manifest), bare_transaction(database) as connection:
        restore.load(connection, path, archive, manifest, no_progress)
        connection.execute(
            text("""UPDATE store.dataset_grant SET principal = (SELECT name || '_console' FROM store.installation)
                    WHERE principal = :old"""),
            {"old": f"{manifest.installation}_console"},
        )
    return manifest


def check_database(database, release):
    """A view may have gained columns."""
    for view, rows in expected(release)["views"].items():
        now = run("sql", f"SET timezone = 'UTC'; SELECT * FROM {view}")
        columns = list(rows[0]) if rows else []
        old, new = (
            Counter(json.dumps([row[name] for name in columns]) for row in own) for own in (rows, now)
        )
        assert new == old, view
    with transaction(database) as connection:
        assert tokens.identify(connection, expected(release)["token"]).role == "read"


@pytest.mark.parametrize("bundle", BUNDLES)
def test_a_bundle_gives_the_same_probabilities(bundle):
    path = STORED / bundle
    calls = run("classify", path.parent / "new", "--model", path)
    for old, new in zip(expected(path.parent.name)["calls"][path.stem], calls, strict=True):
        assert new["probabilities"] == pytest.approx(old["probabilities"], abs=1e-5)
        assert (new["cancer_type"], new["status"]) == (old["cancer_type"], old["status"])


@pytest.mark.parametrize("release", RELEASES)
def test_a_backup_gives_the_same_rows(release, move_in):
    database = move_in()
    run("restore", STORED / release / "database.backup")
    check_database(database, release)
    with transaction(database) as connection:
        selection = cohorts.snapshot_named(connection, "sim").selection
        freeze = cohort.run(
            Context(0, {"name": "sim", "selection": selection}, Settings(), database, no_progress)
        )
        assert not freeze(connection)["is_new_snapshot"]


@pytest.mark.parametrize("release", [release for release in RELEASES if release < SCHEMA_VERSION])
def test_a_database_is_refused_by_name_until_it_is_backed_up_and_migrated(release, move_in, tmp_path):
    database = move_in()
    stored = load_unmigrated(database, release)
    for arguments in (["model", "list"], ["sql", "SELECT 1"], ["serve", "scheduler"], ["up"]):
        said = refusal(*arguments)
        assert f"schema {release}" in said and "`primarysite upgrade`" in said

    result = run("upgrade")

    with backup_file.opened(Path(result["backup"])) as (_, made):
        assert (made.schema_version, made.tables) == (release, stored.tables)
    check_database(database, release)
    run("model", "export", "ensemble", tmp_path / "bundle")
    assert (tmp_path / "bundle").read_bytes() == (STORED / release / "ensemble.bundle").read_bytes()
    assert run("upgrade") == {"from": SCHEMA_VERSION, "schema": SCHEMA_VERSION, "backup": None}


def test_the_upgrade_hides_an_earlier_call_that_read_a_restricted_dataset(move_in):
    database = move_in()
    load_unmigrated(database, "0005")
    with bare_transaction(database) as connection:
        call = connection.exec_driver_sql("""
            INSERT INTO store.prediction_input SELECT (SELECT min(id) FROM store.prediction), a.id, d.id
            FROM store.assay a JOIN store.dataset d ON d.id = a.dataset_id WHERE restricted LIMIT 1
            RETURNING prediction_id""").scalar_one()
    run("upgrade", "--no-backup")
    assert sql("SELECT min(id) FROM prediction_history") == [(call,)]
    run("dataset", "revoke", "closed", "console")
    assert sql("SELECT min(id) FROM prediction_history") == [(call + 1,)]


@pytest.mark.slow
def test_up_backs_up_and_migrates_its_own_database(other_home, monkeypatch):
    monkeypatch.setenv("PRIMARYSITE_HOME", str(other_home))
    with stack.database_alone(Settings()):
        database = engine_for(Settings().database())
        load_unmigrated(database, "0001")
    assert run("up")["is_up"]
    assert len(list(other_home.glob("backups/schema-0001-*.backup"))) == 1
    check_database(database, "0001")
    database.dispose()
