from operator import itemgetter

import httpx
import pytest

from support import ROOT, run, sql

ROUTES = ["cohorts", "cohorts/sim/composition", "predictions", "samples", "models", "releases", "jobs"]


@pytest.fixture
def api(trained, name):
    headers = {"Authorization": f"Bearer {run('token', 'create', name)['token']}"}
    with httpx.Client(
        base_url=run("status")["api_url"], headers=headers, trust_env=False, timeout=60
    ) as client:
        yield client


def every_item(api, route, **query):
    while True:
        page = api.get(f"/v1/{route}", params=query).raise_for_status().json()
        yield from page["items"]
        if not page["next_cursor"]:
            return
        query["cursor"] = page["next_cursor"]


@pytest.mark.parametrize("route", ROUTES)
def test_every_route_needs_a_live_token(api, name, route):
    assert api.get(f"/v1/{route}").status_code == 200
    assert api.get(f"/v1/{route}", headers={"Authorization": ""}).status_code == 401
    run("token", "revoke", name)
    assert api.get(f"/v1/{route}").status_code == 401


def test_health_is_open_on_loopback_and_the_routes_are_described(api):
    assert api.base_url.host == "127.0.0.1"
    assert api.get("/healthz", headers={"Authorization": ""}).json() == {"status": "ok"}
    paths = api.get("/openapi.json").json()["paths"]
    assert {f"/v1/{route}".replace("sim", "{name}") for route in ROUTES} <= set(paths)


def test_command_sql_and_api_show_the_same(api):
    composition = api.get("/v1/cohorts/sim/composition").json()
    assert composition == run("cohort", "show", "sim")
    assert composition["cancer_type"] == dict(
        sql("SELECT cancer_type, samples FROM cohort_composition WHERE cohort = 'sim'")
    )

    def calls(rows):
        return [(row["sample_id"], row["cancer_type"], row["probability"]) for row in rows]

    from_api = calls(every_item(api, "predictions", dataset="sim", model="sim@1", limit=37))
    assert len(from_api) == 240
    assert from_api == calls(run("prediction", "list", "--dataset", "sim", "--model", "sim"))
    assert from_api == calls(
        run("sql", "SELECT * FROM prediction WHERE dataset = 'sim' AND model = 'sim' ORDER BY id")
    )


@pytest.mark.parametrize(
    ("route", "key"),
    [("cohorts", "cohort"), ("models", "model version"), ("releases", "dataset release"), ("jobs", "id")],
)
def test_pages_add_up_to_the_whole_list(api, route, key):
    paged, whole = (
        list(map(itemgetter(*key.split()), every_item(api, route, limit=limit))) for limit in (2, 10_000)
    )
    assert whole
    assert paged == whole


def test_filters(api):
    samples = list(every_item(api, "samples", dataset="sim", cancer_type="SIM-SKIN", limit=7))
    assert len({sample["sample_id"] for sample in samples}) == 60
    assert list(every_item(api, "samples", dataset="' OR true --")) == []
    (model,) = every_item(api, "models", model="sim")
    assert model["metrics"]["test"]["samples"] == 72


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("cohorts/none/composition", 404),
        ("cohorts/sim/composition?snapshot=9", 404),
        ("cohorts/a%00/composition", 422),
        ("samples?cursor=junk", 400),
        ("samples?cursor=WzFd", 400),
        ("samples?limit=0", 422),
        ("samples?datset=sim", 422),
        ("samples?dataset=%00", 422),
        ("jobs?id=99999999999", 422),
    ],
)
def test_bad_requests(api, path, status):
    assert api.get(f"/v1/{path}").status_code == status


def test_a_token_does_not_see_a_restricted_dataset(api, engine, ingest, name):
    ingest({"s.csv": "sample_id,sex\nA,F\n"})
    assert len(list(every_item(api, "samples", dataset=name))) == 1
    with engine.begin() as connection:
        connection.exec_driver_sql(f"UPDATE store.dataset SET restricted = true WHERE name = '{name}'")
    assert list(every_item(api, "samples", dataset=name)) == []


def test_classify_answers_as_the_command_does(api, bundle, simulated):
    files = [("files", (path.name, path.read_bytes())) for path in simulated.iterdir()]
    answer = api.post("/v1/classify", params={"model": "sim"}, files=files)
    assert answer.json() == run("classify", simulated, "--model", bundle)


def test_classify_refuses_bad_requests(api):
    def post(text=b"", **options):
        return api.post(
            "/v1/classify", **{"params": {"model": "sim"}, "files": {"files": ("t.maf", text)}} | options
        )

    assert post().json() == {"detail": "t.maf, line 1: is empty."}
    assert post(headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert post(params={"model": "none"}).status_code == 404
    assert post(data={"sex": "female"}).status_code == 400  # An option in the body would be ignored.
    assert post(files=None, json={}).status_code == 400
    assert post(files=None, content=iter([b"x"])).status_code == 411


def test_classify_uses_the_starter_model_by_default(api):
    files = [("files", (path.name, path.read_bytes())) for path in (ROOT / "examples").iterdir()]
    answer = api.post("/v1/classify", params={"panel": "impact341", "types": "LGG,GBM"}, files=files).json()
    assert answer == run("classify", ROOT / "examples", "--panel", "impact341", "--types", "LGG,GBM")
    assert answer[0]["cancer_type"] == "LGG"
