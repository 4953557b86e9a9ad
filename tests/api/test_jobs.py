"""Jobs over HTTP, and what a monitor sees."""

import json
import os
import sys

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from primarysite.local.ports import free_port
from primarysite.local.processes import Service
from primarysite.settings import Settings
from primarysite.store import tokens
from primarysite.store.database import engine_for, transaction
from support import IDH1, eventually, maf, sql

SLOW_FIT = {"kind": "train", "recipe": "arm-counts", "cohort": "sim", "settings": {"rounds": 10_000}}


def bearer(name, role):
    with transaction(engine_for(Settings().database())) as connection:
        return {"Authorization": f"Bearer {tokens.create(connection, name, role)}"}


@pytest.fixture
def api(trained, platform, name):
    url = platform.addresses().api_url
    with httpx.Client(base_url=url, headers=bearer(name, "submit"), trust_env=False, timeout=70) as client:
        yield client


def ended(api, accepted):
    assert accepted.status_code == 202, accepted.text
    return api.get(accepted.headers["Location"], params={"wait": 60}).json()


def upload(api, dataset, text, **options):
    return api.post("/v1/ingest", params={"dataset": dataset}, files={"files": ("a.maf", text)}, **options)


def test_from_upload_to_predictions(api, simulated, name):
    files = [("files", (path.name, path.read_bytes())) for path in simulated.iterdir()]
    job = ended(api, api.post("/v1/ingest", params={"dataset": name}, files=files))
    assert (job["state"], job["result"]["samples"], job["submitted_by"]) == (
        "succeeded",
        240,
        f"token:{name}",
    )
    for request in (
        {"kind": "cohort", "name": name, "datasets": [name], "largest": 2},
        {"kind": "train", "recipe": "arm-counts", "cohort": name, "name": name, "settings": {"rounds": 5}},
        {"kind": "predict", "model": name, "dataset": name},
    ):
        assert ended(api, api.post("/v1/jobs", json=request))["state"] == "succeeded"
    assert sql(f"SELECT count(*) FROM prediction WHERE model = '{name}'") == [(240,)]


def test_bad_input_is_named_and_can_be_retried(api, name):
    job = ended(api, upload(api, name, maf(f"A {IDH1}".replace(" 2 ", " 2 x", 1))))
    assert "a.maf, line 2" in job["error"]
    assert ended(api, api.post(f"/v1/jobs/{job['id']}/retry"))["attempts"] == 2


def test_only_its_submitter_or_an_admin_cancels(api, name):
    reader, other, admin = (bearer(f"{name}-{role}", role) for role in ("read", "submit", "admin"))
    assert api.post("/v1/jobs", json=SLOW_FIT | {"name": name}, headers=reader).status_code == 403
    assert upload(api, name, "x", headers=reader).status_code == 403
    for canceller in ({}, admin):
        job = api.post("/v1/jobs", json=SLOW_FIT | {"name": name}).headers["Location"]
        assert [api.post(f"{job}/cancel", headers=own).status_code for own in (reader, other)] == [403, 403]
        assert api.post(f"{job}/cancel", headers=canceller).json()["state"] == "cancelled"
        assert api.post(f"{job}/retry", headers=other).status_code == 403
        assert api.post(f"{job}/cancel").status_code == 400


def test_a_restricted_datasets_jobs_are_not_there(api, engine, ingest, name):
    job_id = ingest({"a.maf": maf(f"A {IDH1}")})["job_id"]
    with engine.begin() as connection:
        connection.exec_driver_sql(f"UPDATE store.dataset SET restricted = true WHERE name = '{name}'")
    answers = [
        api.get(f"/v1/jobs/{job_id}"),
        api.post(f"/v1/jobs/{job_id}/retry"),
        api.post("/v1/jobs", json={"kind": "predict", "model": "sim", "dataset": name}),
        upload(api, name, maf(f"B {IDH1}")),
    ]
    assert [answer.status_code for answer in answers] == [404] * 4


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ('{"kind": "backup"}', 422),
        ('{"kind": "predict", "model": "sim"}', 400),
        ('{"kind": "predict", "model": "\\ud800", "dataset": NaN}', 422),
        ('{"kind": "cohort", "name": "c", "datasets": ["sim"], "lagest": 2}', 422),
        (
            '{"kind": "train", "recipe": "arm-counts", "cohort": "sim", "name": "m", "settings": {"x": 1}}',
            400,
        ),
        pytest.param("[" * 60_000, 400, id="deep"),
        pytest.param(" " * 70_000, 413, id="long"),
    ],
)
def test_bad_requests(api, body, status):
    assert (
        api.post("/v1/jobs", content=body, headers={"Content-Type": "application/json"}).status_code == status
    )


@pytest.fixture
def strict_api(platform, other_home):
    port, service = free_port(), Service(other_home, "api")
    limits = {
        "API_PORT": port,
        "LARGEST_UPLOAD_MB": 1,
        "SUBMISSIONS_PER_MINUTE": 4,
        "LIVE_JOBS_PER_CALLER": 1,
    }
    environment = os.environ | {f"PRIMARYSITE_{key}": str(value) for key, value in limits.items()}
    command = [sys.executable, "-m", "primarysite", "serve", "api"]
    service.await_ready(service.start(command, options={"env": environment}), "Uvicorn running")
    return f"http://127.0.0.1:{port}"


def test_limits_on_size_rate_and_backlog(trained, strict_api, name):
    with httpx.Client(
        base_url=strict_api, headers=bearer(name, "submit"), trust_env=False, timeout=70
    ) as api:
        assert upload(api, name, "x" * 2**20).status_code == 413
        assert api.post("/v1/ingest", params={"dataset": name}, content=iter([b"x"])).status_code == 411
        job = api.post("/v1/jobs", json=SLOW_FIT | {"name": name}).headers["Location"]
        assert "1 of your jobs" in upload(api, name, "x").json()["detail"]
        refused = upload(api, name, "x")
        assert (refused.status_code, refused.json()["detail"]) == (429, "Submit at most 4 a minute.")
        assert 0 < int(refused.headers["Retry-After"]) <= 60
        assert api.post(f"{job}/cancel").status_code == 200
    assert sql(f"SELECT * FROM release WHERE dataset = '{name}'") == []


def test_metrics_show_the_queue(api, name):
    def measured(metric, **labels):
        families = text_string_to_metric_families(api.get("/metrics").raise_for_status().text)
        samples = [sample for family in families for sample in family.samples]
        return sum(
            s.value
            for s in samples
            if s.name == f"primarysite_{metric}" and labels.items() <= s.labels.items()
        )

    assert api.get("/metrics", headers={"Authorization": ""}).status_code == 401
    assert api.get("/readyz", headers={"Authorization": ""}).json()["status"] == "ok"
    job = api.post("/v1/jobs", json=SLOW_FIT | {"name": name}).headers["Location"]
    eventually(lambda: measured("queue_depth", queue="train", state="running"))
    assert measured("oldest_job_age_seconds", queue="train") > 0
    assert measured("workers", queue="train") >= 1
    api.post(f"{job}/cancel")
    assert measured("queue_depth", queue="train") == 0
    assert measured("jobs_ended_last_day", state="cancelled") >= 1


def test_logs_are_json_and_name_no_sample_or_token(api, platform, name):
    api.get("/v1/samples", params={"sample_id": f"patient-{name}"})
    api.get(f"/v1/cohorts/patient-{name}/composition")
    log = platform.home / "logs" / "api.log"
    eventually(lambda: '/composition", "status": 404' in log.read_text())
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert ("/v1/samples", 200) in {(line.get("route"), line.get("status")) for line in lines}
    assert f"patient-{name}" not in log.read_text()
    assert api.headers["Authorization"].split()[1] not in log.read_text()
