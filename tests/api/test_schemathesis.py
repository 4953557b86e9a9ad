"""Generated requests, valid and not, against an installation of the test's own."""

import subprocess
import sys
from pathlib import Path

import pytest

from support import run


@pytest.mark.slow
def test_no_request_gets_a_server_error(other_home, simulated, tmp_path, monkeypatch):
    monkeypatch.setenv("PRIMARYSITE_HOME", str(other_home))
    for limit in ("SUBMISSIONS_PER_MINUTE", "LIVE_JOBS_PER_CALLER"):  # Or most requests would stop at these.
        monkeypatch.setenv(f"PRIMARYSITE_{limit}", "1000000")
    url = run("up")["api_url"]
    run("ingest", simulated, "--dataset", "0")  # The name that is generated most often.
    run("cohort", "create", "0", "--dataset", "0")
    run("train", "arm-counts", "--cohort", "0", "--name", "0", "--set", "rounds=5")
    run("predict", "0", "--dataset", "0")
    token = run("token", "create", "fuzz", "--role", "admin")["token"]
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    options = [
        "--checks",
        checks,
        "--max-examples",
        "100",
        "--request-timeout",
        "120",
        "--seed",
        "0",
        "--header",
        f"Authorization: Bearer {token}",
    ]
    schemathesis = Path(sys.executable).with_name("schemathesis")
    subprocess.run([schemathesis, "run", f"{url}/openapi.json", *options], cwd=tmp_path, check=True)
