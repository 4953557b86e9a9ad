import psycopg
import pytest

from support import command, eventually, refusal, run


@pytest.fixture(scope="module")
def url(platform):
    outcome = command("analyst", "add", "Zoë.B")
    assert outcome.err == ""  # No warning that the server lets it write.
    return outcome.out.strip()


def connect(url):
    return psycopg.connect(url, autocommit=True)


def test_it_reads_the_views_by_their_bare_names(url, trained):
    with connect(url) as analyst:
        assert analyst.execute("SELECT count(*) FROM sample WHERE dataset = 'sim'").fetchone() == (240,)


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT * FROM store.token",
        "SELECT * FROM store.analyst",
        "SELECT * FROM view_parts.shown_sample",
        "SELECT rolpassword FROM pg_authid",
        "SELECT store.record('a', 'b', '{}', '{}')",
        "DELETE FROM job",
        "CREATE TABLE public.mine (n int)",
        "CREATE TABLE analytics.mine (n int)",
        "CREATE TEMPORARY TABLE mine (n int)",
        "CREATE SCHEMA mine",
        "CREATE ROLE mine",
        "SELECT lo_from_bytea(0, 'x')",
        "SELECT pg_advisory_lock(1)",
        "LOCK analytics.job",
        "SET ROLE primarysite",
        "SET temp_file_limit = -1",
    ],
)
def test_it_writes_nothing_and_sees_no_secret_whatever_it_sets(url, statement):
    with connect(url) as analyst:
        analyst.execute("SET default_transaction_read_only = off")
        with pytest.raises(psycopg.errors.InsufficientPrivilege), analyst.transaction():
            analyst.execute(statement)


def test_it_cannot_use_the_servers_other_databases(url):
    with pytest.raises(psycopg.OperationalError, match="permission denied"):
        psycopg.connect(url, dbname="postgres")


def test_limits_hold_even_when_it_sets_them_aside(platform, name):
    url = run("analyst", "add", name, "--connections", 1, "--timeout", 1)["url"]
    with connect(url) as analyst:
        with pytest.raises(psycopg.OperationalError, match="too many connections"):
            connect(url)
        assert analyst.execute("SHOW statement_timeout").fetchone() == ("1s",)
        analyst.execute("SET statement_timeout = 0")
        with pytest.raises(psycopg.errors.AdminShutdown):
            analyst.execute("SELECT pg_sleep(40)")


def test_removing_it_ends_its_sessions(platform, name):
    added = run("analyst", "add", name)
    assert "already" in refusal("analyst", "add", name)
    assert added["login"] in [analyst["login"] for analyst in run("analyst", "list")]
    with connect(added["url"]) as analyst:
        run("analyst", "remove", name)
        with pytest.raises(psycopg.OperationalError):
            eventually(lambda: not analyst.execute("SELECT 1"), 10)
    with pytest.raises(psycopg.OperationalError, match="authentication failed"):
        connect(added["url"])
    assert "no analyst" in refusal("analyst", "remove", name)
