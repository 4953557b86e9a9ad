import json
import shutil
import zipfile
from pathlib import Path

import psycopg
from sqlalchemy import make_url, text

from primarysite.store import backups, jobs
from primarysite.store.database import bare_transaction, transaction
from primarysite.store.installation import installation_name, revision
from primarysite.store.tables import Base
from support import IDH1, KRAS, eventually, maf, refusal, run, sql, tsv

STORED = Path(__file__).parents[1] / "stored" / "0001" / "database.backup"
# A restore adds to these, or names the new installation's roles in them.
NOT_THE_SAME = {"audit", "backup", "analyst", "dataset_grant"}
DEFINITIONS = """
    SELECT indexdef FROM pg_indexes WHERE schemaname = 'store'
    UNION SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'store'::regnamespace
    UNION SELECT pg_get_triggerdef(oid) || tgenabled::text FROM pg_trigger WHERE NOT tgisinternal
"""


def contents(connection):
    query = "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM store.{} t"
    tables = backups.tables(connection).keys() - NOT_THE_SAME
    return {name: tuple(connection.execute(text(query.format(name))).one()) for name in tables} | {
        "definitions": set(connection.scalars(text(DEFINITIONS)))
    }


def test_only_caches_and_the_installations_own_row_are_left_out(engine):
    with transaction(engine) as connection:
        left_out = {table.name for table in Base.metadata.sorted_tables} - backups.tables(connection).keys()
    assert left_out == {"cache_chunk", "installation"}


def test_a_restore_gives_the_same_rows_roles_grants_and_bundles(
    bundle, engine, ingest, name, move_in, tmp_path
):
    run("dataset", "restrict", name, "--create")
    ingest({"a.maf": maf(f"S1 {IDH1}"), "b.tsv": tsv("id S1", "cg01 0.5", "cg02 NA")})
    url = make_url(run("analyst", "add", name)["url"])
    for who in (name, "console"):
        run("dataset", "grant", name, who)
    grants, file = run("dataset", "list"), tmp_path / "all.backup"
    with bare_transaction(engine.execution_options(isolation_level="REPEATABLE READ")) as connection:
        before = contents(connection)
        ingest({"a.maf": maf(f"LATE {KRAS}")})  # A job that ends while the backup runs is not in it.
        backups.write(connection, file)
    assert file.stat().st_mode & 0o077 == 0

    other = move_in()
    login = run("restore", file)["new_logins"][
        name
    ]  # The first installation has the old one, on this server.

    with transaction(other) as connection:
        assert contents(connection) == before
    assert run("dataset", "list") == grants
    assert sql(f"SELECT beta FROM beta WHERE dataset = '{name}' ORDER BY probe_id") == [(0.5,), (None,)]
    with psycopg.connect(
        url.set(username=login, database=other.url.database).render_as_string(False)
    ) as analyst:
        assert analyst.execute("SELECT sample_id FROM sample WHERE dataset = %s", [name]).fetchall() == [
            ("S1",)
        ]
    run("model", "export", "sim", tmp_path / "restored.bundle")
    assert (tmp_path / "restored.bundle").read_bytes() == bundle.read_bytes()
    assert run("model", "import", bundle, "--name", f"{name}-new")["version"] == 1  # Ids go on from the last.


def test_replacing_must_be_asked_for_and_undoes_no_erasure_revocation_or_log(move_in, tmp_path):
    database, file = move_in(), tmp_path / "before.backup"
    run("restore", shutil.copy(STORED, tmp_path))
    analyst = run("analyst", "add", "kept")["url"]
    run("analyst", "add", "leaver")
    for who in ("kept", "console"):
        run("dataset", "grant", "sim", who)
    run("backup", file)
    run("analyst", "remove", "leaver")
    run("dataset", "restrict", "sim")
    run("dataset", "revoke", "sim", "console")
    assert "exists" in refusal("backup", file)
    assert run("erase", "SIM-0001", "--yes")["backups"][-1] == str(file)
    run("token", "revoke", "reader")
    run("token", "create", "later")
    with transaction(database) as connection:
        name = installation_name(connection)
    assert "--replace" in refusal("restore", file)

    for listed in (f"{file}.erased", tmp_path / "home" / "erasures.json"):
        Path(listed).unlink()
    assert run("restore", file, "--replace")["erased_left_out"] == 1

    assert run("token", "list") == []
    assert len(run("audit", "--action", "erase")) == len(run("audit", "--action", "backup")) == 1
    assert [own["name"] for own in run("analyst", "list")] == ["kept"]
    assert run("dataset", "list") == [
        {"dataset": "sim", "is_restricted": True, "granted_to": ["analyst:kept"]}
    ]
    with psycopg.connect(analyst) as connection:
        assert connection.execute(
            "SELECT min(sample_id) FROM sample WHERE sample_id ~ '^SIM'"
        ).fetchone() == ("SIM-0002",)
    with transaction(database) as connection:
        assert installation_name(connection) == name


def test_a_patient_erased_after_the_backup_stays_out_of_a_new_installation(ingest, name, move_in, tmp_path):
    ingest({"a.maf": maf(f"A {IDH1}", f"B {KRAS}")})
    run("backup", tmp_path / "all.backup")
    run("erase", "A", "--dataset", name, "--yes")
    move_in()
    assert run("restore", tmp_path / "all.backup")["erased_left_out"] == 1
    assert sql(f"SELECT sample_id FROM mutation WHERE dataset = '{name}'") == [("B",)]


def rewritten(path, change):
    with zipfile.ZipFile(STORED) as old, zipfile.ZipFile(path, "w") as new:
        for member in old.namelist():
            data = old.read(member)
            new.writestr(member, json.dumps(json.loads(data) | change) if member == "manifest.json" else data)
    return path.read_bytes()


def test_a_damaged_or_later_backup_changes_nothing(move_in, tmp_path):
    database, file = move_in(), tmp_path / "bad.backup"
    whole = rewritten(file, {})
    for data, words in (
        (b"", "is not a backup"),
        (whole[: len(whole) // 2], "is not a backup"),
        (whole.replace(b"SIM-COLON", b"SIM-COLOM", 1), "Bad CRC"),
        (rewritten(file, {"tables": {}}), "is not that of schema 0001"),
        (rewritten(file, {"format": 2}), "format 2, from a later release"),
        (rewritten(file, {"schema_version": "0099"}), "schema 0099, from a later release"),
    ):
        file.write_bytes(data)
        assert words in refusal("restore", file)
    with bare_transaction(database) as connection:
        assert revision(connection) is None


def test_a_backup_that_fails_leaves_no_file_and_spares_the_last(engine, tmp_path, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    file = tmp_path / "all.backup"
    file.write_text("the last")
    monkeypatch.setattr(zipfile._ZipWriteFile, "write", fill_the_disk)
    assert "No space" in refusal("backup", file, "--force")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the last"]


def test_a_schedule_keeps_its_last_backups_and_touches_no_other_file(engine, tmp_path):
    with transaction(engine) as connection:
        old = [f"{installation_name(connection)}-200{year}0101T000000Z.backup" for year in (1, 2)]
    for name in (*old, "mine.backup"):
        (tmp_path / name).touch()
    run("backup", tmp_path, "--schedule", "0 2 1 1 *", "--keep", 2)
    with engine.begin() as connection:
        connection.execute(text("UPDATE store.schedule SET next_at = now() WHERE name = 'backup'"))
    eventually(lambda: sql("SELECT 1 FROM job WHERE kind = 'backup' AND state = 'succeeded'"))
    assert run("backup", "--schedule", "off")["next_at"] is None
    mine, kept, new = sorted(tmp_path.iterdir())
    assert (mine.name, kept.name) == ("mine.backup", old[1])
    assert run("audit", "--action", "backup")[-1]["actor"] == "schedule:backup"
    assert zipfile.ZipFile(new).testzip() is None


def test_a_live_jobs_parts_run_again_since_their_results_were_in_the_cache(move_in, tmp_path):
    database = move_in()
    run("upgrade")
    with transaction(database) as connection:
        part = jobs.create(connection, "fold", {}, [])
        jobs.create(connection, "compare", {}, [], waits_for=[part])
        done = text("UPDATE store.job SET state = 'succeeded', result = :result WHERE id = :id")
        connection.execute(done, {"id": part, "result": json.dumps({"key": f"fold/{part}/0"})})
    run("backup", tmp_path / "all.backup")
    run("restore", tmp_path / "all.backup", "--replace")
    assert sql("SELECT state FROM job") == [("queued",)] * 2
