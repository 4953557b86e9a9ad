import pytest
from sqlalchemy import text

from primarysite.simulate import write_cohort
from support import command, refusal, run, sql, tsv


@pytest.fixture(scope="module")
def hidden(trained, platform, tmp_path_factory):
    """A restricted dataset with something in every view."""
    from primarysite.store.database import engine_for

    folder = tmp_path_factory.mktemp("hidden")
    write_cohort(folder, per_type=2, seed=5, prefix="SECRET")
    (folder / "b.tsv").write_text(tsv("id SECRET-0001", "cg01 0.5", "cg02 0.123"))
    run("ingest", folder, "--dataset", "hidden")
    run("cohort", "create", "hidden", "--dataset", "hidden")
    run("predict", "sim", "--dataset", "hidden")
    run("evaluate", "sim", "--cohort", "hidden")
    with engine_for(platform.database()).begin() as connection:
        connection.execute(text("UPDATE store.dataset SET restricted = true WHERE name = 'hidden'"))


def test_a_restricted_dataset_is_in_no_view(hidden, engine):
    views = sql(
        "SELECT viewname FROM pg_views WHERE schemaname = 'analytics' AND viewname !~ '^(gene|probe)$'"
    )
    query = "SELECT count(*) FROM analytics.{} v WHERE v::text ~ 'SECRET|hidden'"
    with engine.connect() as owner:
        showing = {view for (view,) in views if owner.scalar(text(query.format(view)))}
    assert {
        "sample",
        "mutation",
        "segment",
        "beta",
        "prediction",
        "cohort_composition",
        "model_metric",
    } <= showing
    assert [view for view in showing if sql(query.format(view)) != [(0,)]] == []
    assert sql(
        "SELECT count(*) FROM prediction_probability WHERE prediction_id NOT IN (SELECT id FROM prediction_history)"
    ) == [(0,)]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT 1 FROM sample WHERE (CASE WHEN sample_id LIKE 'SECRET%' THEN sample_id END)::int = 1",
        "SELECT 1 FROM beta WHERE (CASE WHEN beta = 0.123::real THEN 'leak' || beta END)::int = 1",
        "SET primarysite.principal = ''; SELECT 1 FROM sample WHERE dataset = 'hidden'",
    ],
)
def test_hidden_values_do_not_leak_through_errors_or_settings(hidden, query):
    assert sql(query) == []


def test_a_grant_shows_it(hidden, engine):
    ((login,),) = sql("SELECT session_user::text")
    grant = "INSERT INTO store.dataset_grant SELECT id, :login FROM store.dataset WHERE name = 'hidden'"
    with engine.begin() as connection:
        connection.execute(text(grant), {"login": login})
    try:
        assert sql("SELECT count(*) FROM sample WHERE dataset = 'hidden'") == [(8,)]
    finally:
        with engine.begin() as connection:
            connection.execute(text("DELETE FROM store.dataset_grant"))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM store.token",
        "SELECT * FROM store.tile",
        "DELETE FROM job RETURNING id",
        "CREATE TABLE public.mine AS SELECT 1",
        "RESET ROLE; SELECT * FROM store.installation",
        "COMMIT; SET TRANSACTION READ WRITE; DELETE FROM store.job RETURNING id",
        "SELECT lo_create(0)",
    ],
)
def test_sql_can_only_read_the_views(platform, query):
    assert any(
        words in refusal("sql", query) for words in ("permission denied", "read-only", "multiple commands")
    )


def test_sql_prints_values_as_they_are(platform):
    row = run("sql", "SELECT '50%' a, 2::numeric a, 1.5 b, 'NaN'::real c, NULL d, date '2020-01-02' e")
    assert row == [{"a": "50%", "a_2": 2, "b": 1.5, "c": None, "d": None, "e": "2020-01-02"}]
    assert "[red]x [0m" in command("sql", r"SELECT E'[red]x\033[0m'").out


def test_sql_streams_a_long_result(platform):
    assert sql("SELECT generate_series(1, 45000);") == [(n,) for n in range(1, 45001)]
    assert len(command("sql", "SELECT generate_series(1, 45000)").out.splitlines()) == 45002
