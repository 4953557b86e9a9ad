import hashlib
import re

import httpx
import psycopg
import pytest
from sqlalchemy import text

from primarysite.errors import NotFoundError
from primarysite.models.bundle import Bundle
from primarysite.simulate import write_cohort
from primarysite.store import blobs, cohorts, jobs, models, names
from primarysite.store.database import engine_as, transaction
from primarysite.store.tables.blobs import bundles
from primarysite.store.tables.cohorts import Cohort
from primarysite.store.tables.data import Dataset
from support import IDH1, command, maf, refusal, run, seg, sql, tsv


@pytest.fixture(scope="module")
def hidden(trained, platform, tmp_path_factory):
    """A restricted dataset with something in every view."""
    folder = tmp_path_factory.mktemp("hidden")
    write_cohort(folder, per_type=2, seed=5, prefix="SECRET")
    (folder / "b.tsv").write_text(tsv("id SECRET-0001", "cg01 0.5", "cg02 0.123"))
    run("ingest", folder, "--dataset", "hidden")
    run("cohort", "create", "hidden", "--dataset", "hidden")
    run("predict", "sim", "--dataset", "hidden")
    run("evaluate", "sim", "--cohort", "hidden")
    run("dataset", "restrict", "hidden")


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


def get(token, route, **query):
    url = f"{run('status')['api_url']}/v1/{route}"
    return httpx.get(url, params=query, headers={"Authorization": f"Bearer {token}"}, trust_env=False)


def test_a_grant_shows_it_to_that_reader_alone(hidden, name):
    token = run("token", "create", name, "--role", "admin")["token"]
    url = run("analyst", "add", name)["url"]

    def seen():
        query = "SELECT count(*) FROM sample WHERE dataset = 'hidden'"
        with psycopg.connect(url) as analyst:
            by_analyst = analyst.execute(query).fetchone()[0]
        by_token = len(get(token, "samples", dataset="hidden").json()["items"])
        return {f"analyst:{name}": by_analyst, f"token:{name}": by_token, "console": sql(query)[0][0]}

    nothing = seen()
    assert set(nothing.values()) == {0}
    assert "Write which" in refusal("dataset", "grant", "hidden", name)
    for who in nothing:
        assert run("dataset", "grant", "hidden", who)["granted_to"] == [who]
        assert seen() == nothing | {who: 8}
        run("dataset", "revoke", "hidden", who)
    run("dataset", "unrestrict", "hidden")
    assert set(seen().values()) == {8}
    run("dataset", "restrict", "hidden")


def test_no_route_or_page_shows_it_without_a_grant(hidden, engine, name):
    with engine.connect() as owner:
        prediction = owner.scalar(text("SELECT min(id) FROM store.prediction WHERE sample_id ~ '^SECRET'"))
        job = owner.scalar(text("SELECT max(id) FROM store.job WHERE result::text ~ 'hidden'"))
    routes = "samples predictions cohorts cohorts/hidden/composition releases models jobs audit"
    pages = "samples datasets datasets/hidden datasets/hidden/1 cohorts cohorts/hidden predictions disagreements jobs models/sim"
    paths = [*(f"v1/{route}" for route in routes.split()), f"v1/jobs/{job}", *pages.split()]
    paths += [f"predictions/{prediction}", "sample?dataset=hidden&id=SECRET-0001"]
    headers = {"Authorization": f"Bearer {run('token', 'create', name, '--role', 'admin')['token']}"}

    def showing():
        with httpx.Client(
            base_url=run("status")["api_url"], headers=headers, trust_env=False, timeout=120
        ) as api:
            answers = {path: api.get(path) for path in paths}
        assert {answer.status_code for answer in answers.values()} <= {200, 404}
        named = re.compile(r'SECRET|[>"/]hidden[<"@/]')
        return {
            path
            for path, answer in answers.items()
            if answer.is_success and named.search(answer.text.replace('type="hidden"', ""))
        }

    assert showing() == set()
    run("dataset", "grant", "hidden", name)
    assert set(paths[-2:]) | {"datasets", "cohorts/hidden", "v1/cohorts", f"v1/jobs/{job}"} <= showing()
    run("token", "revoke", name)


def test_a_caller_can_restrict_a_new_dataset_but_not_an_open_one(trained, name):
    headers = {"Authorization": f"Bearer {run('token', 'create', name, '--role', 'submit')['token']}"}
    with httpx.Client(
        base_url=run("status")["api_url"], headers=headers, trust_env=False, timeout=120
    ) as api:
        for dataset, code in ((name, 202), ("sim", 400)):
            query = {"dataset": dataset, "restricted": True}
            assert (
                api.post(
                    "/v1/ingest", params=query, files={"files": ("a.maf", maf(f"S1 {IDH1}"))}
                ).status_code
                == code
            )
    restricted = {own["dataset"]: own["granted_to"] for own in run("dataset", "list") if own["is_restricted"]}
    assert (restricted[name], "sim" in restricted) == ([f"token:{name}"], False)


def test_a_later_token_of_the_same_name_inherits_no_grant(hidden, name):
    run("token", "create", name)
    run("dataset", "grant", "hidden", name)
    run("token", "revoke", name)
    assert get(run("token", "create", name)["token"], "samples", dataset="hidden").json()["items"] == []


def test_a_submitter_can_neither_name_nor_queue_what_is_hidden(hidden, engine):
    stranger = engine_as(engine, "token:stranger", "token:0")
    for table in (Dataset, Cohort):
        with pytest.raises(NotFoundError) as refused, transaction(stranger) as connection:
            names.id_of(connection, table, "hidden")
        assert "hidden" not in str(refused.value).partition("There are")[2]
    with transaction(engine) as connection:
        dataset_id = names.id_of(connection, Dataset, "hidden")
    with pytest.raises(NotFoundError), transaction(stranger) as connection:
        jobs.create(connection, "predict", {}, [dataset_id])


@pytest.mark.parametrize("holds_values", [True, False])
def test_a_bundle_that_holds_values_inherits_the_restriction(hidden, engine, bundle, name, holds_values):
    manifest = Bundle.read(bundle).manifest.model_copy(update={"holds_sample_values": holds_values})
    with transaction(engine) as connection:
        snapshot = cohorts.snapshot_named(connection, "hidden")
        models.add_version(connection, name, manifest, name.encode(), snapshot.id, {})
    assert sql(f"SELECT count(*) FROM model_version WHERE model = '{name}'") == [(int(not holds_values),)]
    with transaction(engine_as(engine, "token:stranger", "token:0", reads_only=True)) as connection:
        stored = blobs.read(connection, bundles, hashlib.sha256(name.encode()).hexdigest())
    assert (stored is None) == holds_values
    with (
        pytest.raises(NotFoundError) as refused,
        transaction(engine_as(engine, "token:stranger", "token:0")) as connection,
    ):
        models.datasets_of(connection, models.version_named(connection, name))
    assert "hidden" not in str(refused.value)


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


def test_the_policies_do_not_make_the_planner_expect_no_predictions(trained, engine):
    """It then joins them in quadratic time."""
    with engine.begin() as owner:
        owner.execute(text("ANALYZE store.prediction"))
        stored = owner.scalar(text("SELECT count(*) FROM store.prediction"))
    with transaction(engine_as(engine, "token:reader", "token:0", reads_only=True)) as reader:
        (plan,) = reader.scalar(text("EXPLAIN (FORMAT json) SELECT * FROM store.prediction"))
    assert plan["Plan"]["Plan Rows"] > stored / 4


@pytest.mark.parametrize("secret", ["mutations", "sex"])
def test_a_call_that_draws_on_a_restricted_dataset_is_hidden_with_it(trained, ingest, name, secret):
    sheet = tsv("sample_id cancer_type", "BOTH SIM-SKIN", "ALONE SIM-SKIN")
    ingest({"s.tsv": sheet, "a.hg19.seg": seg("BOTH 1 1 9 1 0.1", "ALONE 1 1 9 1 0.1")}, "--namespace", name)
    files = {
        "mutations": {"a.maf": maf(f"BOTH {IDH1}")},
        "sex": {"s.tsv": tsv("sample_id sex", "BOTH female")},
    }
    ingest(files[secret], "--namespace", name, dataset=f"{name}-secret")
    run("cohort", "create", name, "--dataset", f"{name},{name}-secret")
    run("predict", "sim", "--cohort", name)
    shown = f"SELECT sample_id FROM prediction_history WHERE dataset = '{name}' ORDER BY 1"
    assert sql(shown) == [("ALONE",), ("BOTH",)]
    run("dataset", "restrict", f"{name}-secret")
    assert sql(shown) == [("ALONE",)]
    assert run("predict", "sim", "--dataset", name)["new_predictions"] == 1
    assert sql(shown) == [("ALONE",), ("BOTH",)]
