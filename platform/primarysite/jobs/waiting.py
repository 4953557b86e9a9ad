"""Waiting for a job to end."""

import time

from sqlalchemy import Engine

from primarysite.measurements import Progress, no_progress
from primarysite.store import jobs
from primarysite.store.database import UnreachableError, transaction
from primarysite.store.tables.base import Json
from primarysite.store.tables.jobs import LIVE_STATES

_PATIENCE_SECONDS = 60


def outcome(engine: Engine, job_id: int, progress: Progress = no_progress) -> Json:
    """`job_id` and `state`, with the fields of its result if it succeeded, or else its `error`."""
    job = _ended(engine, job_id, progress)
    head = {"job_id": job_id, "state": job["state"]}
    if job["state"] == "succeeded":
        return head | dict(job["result"])
    return head | {"error": job["error"] if job["state"] == "failed" else f"Job {job_id} was cancelled."}


def _ended(engine: Engine, job_id: int, progress: Progress) -> Json:
    """It outlasts a restart of the database."""
    began = last_heard = time.monotonic()
    while True:
        try:
            with transaction(engine) as connection:
                job = jobs.get(connection, job_id)
        except UnreachableError:
            if time.monotonic() - last_heard > _PATIENCE_SECONDS:
                raise
        else:
            if job["state"] not in LIVE_STATES:
                return job
            last_heard = time.monotonic()
            idle = "starting" if job["state"] == "running" else "waiting for a worker"
            progress(job["stage"] or idle, job["progress"] or 0)
        time.sleep(min(0.5, 0.02 + (time.monotonic() - began) / 50))
