import os
import shutil
import stat
import subprocess
import sys

import psycopg
import pytest
import redis
from sqlalchemy import make_url

from primarysite.local.programs import postgres_programs
from primarysite.store.blobs import CHUNK_BYTES
from support import IDH1, ROOT, maf, refusal, run, sql


def test_the_servers_want_their_passwords_which_only_the_owner_can_read(platform):
    url = make_url(platform.database())
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(host=url.host, port=url.port, user=url.username, dbname=url.database)
    with (
        redis.Redis("127.0.0.1", make_url(platform.redis()).port) as client,
        pytest.raises(redis.AuthenticationError),
    ):
        client.ping()
    for name in ("addresses.json", "logs", "run", "postgres"):
        assert not (platform.home / name).stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def test_up_again_changes_nothing(platform):
    services = run("status")["services"]
    assert all(service["pid"] for service in services.values())
    assert run("up")["services"] == services


def test_a_second_home_runs_beside_the_first_and_keeps_its_data(platform, other_home, folder_of, monkeypatch):
    first = run("status")["api_url"]
    monkeypatch.setenv("PRIMARYSITE_HOME", str(other_home))
    assert run("up")["api_url"] != first
    run("ingest", folder_of({"a.maf": maf(f"A {IDH1}")}), "--dataset", "own")
    assert len(run("down")["stopped"]) == 5
    assert "Cannot reach PostgreSQL" in refusal("model", "list")
    (other_home / "addresses.json").unlink()
    run("up")
    assert sql("SELECT dataset, gene FROM mutation") == [("own", "IDH1")]


@pytest.fixture
def institute(platform, engine, other_home, name, monkeypatch):
    """The first home's servers stand in for an institute's."""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    url = make_url(platform.database()).set(database=name).render_as_string(hide_password=False)
    monkeypatch.setenv("PRIMARYSITE_REDIS_URL", platform.redis())
    monkeypatch.setenv("PRIMARYSITE_DATABASE_URL", url)
    monkeypatch.setenv("PRIMARYSITE_HOME", str(other_home))


def test_with_two_urls_only_the_rest_is_started_and_files_are_uploaded(institute, other_home, folder_of):
    states = {name: service["state"] for name, service in run("up")["services"].items()}
    assert list(states.values()) == ["external", "external", "running", "running", "running"]
    assert not (other_home / "postgres").exists()
    run("down")
    folder = folder_of(
        {"a.maf": maf(f"A {IDH1}") + ("#" + "x" * 1023 + "\n") * (CHUNK_BYTES // 1000), "r.bam": "x"}
    )
    job_id = run("ingest", folder, "--dataset", "own", "--no-wait")["job_id"]
    shutil.rmtree(folder)
    run("up")
    assert len(run("job", "show", job_id, "--wait")["result"]["not_read"]) == 1
    assert sql("SELECT gene FROM mutation") == [("IDH1",)]


def test_the_wheel_runs_the_demo_outside_the_checkout(institute, tmp_path):
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, ROOT], check=True
    )
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
    where = "import primarysite_migrations as m; print(m.__file__)"
    assert subprocess.check_output([sys.executable, "-c", where], **outside).startswith(str(site))
    assert "Stored 240 new predictions" in subprocess.check_output(
        [sys.executable, "-m", "primarysite", "demo"], **outside
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="only root lends PostgreSQL another account")
def test_root_is_told_when_postgres_cannot_reach_the_home(tmp_path, monkeypatch):
    tmp_path.chmod(0o700)
    monkeypatch.setenv("PRIMARYSITE_HOME", str(tmp_path / "home"))
    assert "cannot enter" in refusal("up")


def test_a_shell_without_the_urls_starts_no_empty_servers(institute, other_home, monkeypatch):
    assert "primarysite up" in refusal("cohort", "list")
    run("up")
    monkeypatch.delenv("PRIMARYSITE_DATABASE_URL")
    assert "Set PRIMARYSITE_DATABASE_URL" in refusal("up")
    assert not (other_home / "postgres").exists()


def test_pg_dump_restores_for_the_ordinary_login(platform, trained, institute, tmp_path):
    programs = postgres_programs(platform, int((platform.home / "postgres/data/PG_VERSION").read_text()))
    subprocess.run(
        [programs / "pg_dump", "-Fc", "-Z0", "-f", tmp_path / "dump", platform.database()], check=True
    )
    subprocess.run(
        [programs / "pg_restore", "-d", os.environ["PRIMARYSITE_DATABASE_URL"], tmp_path / "dump"], check=True
    )
    assert sql("SELECT count(*) FROM prediction WHERE dataset = 'sim' AND model = 'sim'") == [(240,)]
