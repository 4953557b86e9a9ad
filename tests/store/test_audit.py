import json
from urllib.parse import urlsplit

import httpx

from primarysite.store.actor import acting_as
from support import IDH1, maf, run


def test_it_says_who_did_what_even_where_a_worker_did_it(trained, bundle, ingest, name, tmp_path):
    with acting_as(name):
        ingest({"a.maf": maf(f"S1 {IDH1}")})
        run("train", "arm-counts", "--cohort", "sim", "--name", name, "--set", "rounds=2")
        run("model", "import", bundle, "--name", name)
        run("model", "promote", f"{name}@2")
        run("model", "export", name, tmp_path / "bundle")
        run("dataset", "restrict", name)
        run("dataset", "grant", name, "oidc:someone")
        run("erase", "S1", "--dataset", name, "--yes")
    entries = [entry for entry in run("audit", "--actor", name) if entry["action"] != "submit"]
    assert [(entry["action"], entry["subject"]) for entry in entries] == [
        ("ingest", f"{name}@1"),
        ("train", f"{name}@1"),
        ("promote", f"{name}@1"),
        ("import", f"{name}@2"),
        ("promote", f"{name}@2"),
        ("export", f"{name}@2"),
        ("restrict", name),
        ("grant", name),
        ("erase", "a patient"),
    ]
    assert "S1" not in json.dumps(entries)


def test_only_an_admin_reads_it_over_the_api_and_sees_nothing_restricted(platform, name):
    run("dataset", "restrict", f"{name}-closed", "--create")
    url = f"{run('status')['api_url']}/v1/audit"

    def get(token, **query):
        return httpx.get(url, params=query, headers={"Authorization": f"Bearer {token}"}, trust_env=False)

    submitter, admin = (
        run("token", "create", name + role, "--role", role)["token"] for role in ("submit", "admin")
    )
    assert get(submitter).status_code == 403
    first = get(admin, limit=1).json()
    second = get(admin, limit=1, cursor=first["next_cursor"]).json()
    assert [page["items"][0]["subject"] for page in (first, second)] == [f"{name}admin", f"{name}submit"]
    assert f"{name}-closed" not in get(admin, limit=10).text


def test_no_secret_reaches_a_log_or_a_table(platform, engine, name):
    token = run("token", "create", name)["token"]
    analyst = urlsplit(run("analyst", "add", name)["url"]).password
    for route in ("samples", "samples?limit=0", "nowhere"):
        url = f"{run('status')['api_url']}/v1/{route}"
        for sent in (token, token + "x"):
            assert (
                token not in httpx.get(url, headers={"Authorization": f"Bearer {sent}"}, trust_env=False).text
            )
    with engine.connect() as connection:
        stored = [
            connection.exec_driver_sql(f"SELECT string_agg(t::text, '') FROM store.{table} t").scalar()
            for table in ("token", "analyst", "audit")
        ]
    logs = [path.read_text() for path in platform.home.glob("logs/*")]
    assert len(logs) >= 5
    everything = "".join([*stored, *logs, json.dumps(run("status"))])
    for secret in (
        token,
        analyst,
        urlsplit(platform.database()).password,
        urlsplit(platform.redis()).password,
    ):
        assert secret not in everything
