"""The queue under faults, with real processes."""

import contextlib
import os
import signal
import time
from datetime import timedelta

import psutil
import pytest

from primarysite.jobs import queue, scratch
from primarysite.local import stack
from primarysite.local.processes import Service
from primarysite.settings import Settings
from primarysite.store import jobs
from support import IDH1, eventually, maf, run, sql


def state(job_id):
    return run("job", "show", job_id)


def start_training(name, rounds):
    settings = ("--set", f"rounds={rounds}")
    job_id = run("train", "arm-counts", "--cohort", "sim", "--name", name, *settings, "--no-wait")["job_id"]
    eventually(lambda: state(job_id)["state"] == "running")
    return job_id


def versions(name):
    return sql(f"SELECT version FROM model_version WHERE model = '{name}'")


def test_a_job_delivered_many_times_is_applied_once(platform, trained, name):
    job_id = start_training(name, 300)
    queue.send(platform, [(job_id, "train")] * 3)
    assert run("job", "show", job_id, "--wait")["attempts"] == 1
    assert versions(name) == [(1,)]


def test_a_killed_workers_job_is_taken_up_again(platform, trained, name):
    job_id = start_training(name, 1500)
    Service(platform.home, "worker").stop(signal.SIGKILL, 0)
    stack.up(platform)
    assert run("job", "show", job_id, "--wait")["attempts"] == 2
    assert versions(name) == [(1,)]


def test_a_job_accepted_while_redis_is_down_runs_when_it_is_back(platform, folder_of, name):
    Service(platform.home, "redis").stop(signal.SIGKILL, 0)
    try:
        job_id = run("ingest", folder_of({"a.maf": maf(f"A {IDH1}")}), "--dataset", name, "--no-wait")[
            "job_id"
        ]
    finally:
        stack.up(platform)
    assert run("job", "show", job_id, "--wait")["result"]["release"] == 1


def test_cancel_stops_a_running_fit(platform, trained, name):
    job_id = start_training(name, 10_000)
    eventually(lambda: state(job_id)["stage"] == "calibrating")
    children = Service(platform.home, "worker").process().children()
    run("job", "cancel", job_id)
    eventually(lambda: not all(child.is_running() for child in children), seconds=10)
    assert state(job_id)["state"] == "cancelled"
    assert versions(name) == []


def test_a_fit_whose_heartbeat_cannot_run_keeps_its_lease_and_can_be_cancelled(platform, trained, name):
    job_id = start_training(name, 10_000)
    children = Service(platform.home, "worker").process().children()
    for child in children:
        child.suspend()  # As native code that keeps the interpreter's lock does to the other threads.
    try:
        time.sleep(1.5 * platform.lease_seconds)
        assert (state(job_id)["state"], state(job_id)["attempts"]) == ("running", 1)
        run("job", "cancel", job_id)
        eventually(lambda: not all(child.is_running() for child in children))
    finally:
        for child in children:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.resume()


@pytest.fixture
def uncommitted(engine):
    """No worker sees these jobs."""
    with engine.connect() as connection:
        yield connection
        connection.rollback()


def test_a_job_that_keeps_dying_stops_and_a_stale_attempt_cannot_publish(uncommitted):
    job_id = jobs.create(uncommitted, "train", {}, [])
    attempts = []
    while attempt := jobs.claim(uncommitted, job_id, timedelta(seconds=-1)):
        assert not any(jobs.hold(uncommitted, earlier) for earlier in attempts)
        attempts.append(attempt)
        jobs.take_back(uncommitted)
    job = jobs.get(uncommitted, job_id)
    assert (job["state"], job["attempts"]) == ("failed", jobs.ATTEMPTS)
    assert "out of memory" in job["error"]


def test_only_abandoned_scratch_folders_are_removed(tmp_path):
    settings = Settings(home=tmp_path)
    with scratch.scratch_folder(settings) as used:
        (abandoned := used.with_name("abandoned")).mkdir()
        for folder in (used, abandoned):
            os.utime(folder, (0, 0))
        scratch.remove_abandoned(settings)
        assert (used.exists(), abandoned.exists()) == (True, False)
