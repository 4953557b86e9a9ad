"""The Celery app: `celery --app=primarysite_workers.app worker`, or `beat`."""

import gc
import logging
import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from celery.signals import worker_init
from kombu import Exchange, Queue

from primarysite.jobs import queue, sweep
from primarysite.settings import load_settings
from primarysite.store.database import engine_for

_TIDY_SECONDS = 300

settings = load_settings()
app = queue.celery_app(settings.database(), settings.redis())
engine_for(settings.database()).dispose()  # Children must not inherit its connection.

_recover_seconds = settings.lease_seconds / 4
app.conf.update(
    task_queues=[
        Queue(name, Exchange(name), routing_key=name) for name in sorted(set(queue.QUEUES.values()))
    ],
    # A message is acknowledged on receipt: the job's row, not Redis, knows whether it was done.
    task_acks_late=False,
    worker_concurrency=settings.worker_processes,
    worker_prefetch_multiplier=1,
    worker_disable_prefetch=True,
    worker_enable_remote_control=False,
    worker_max_memory_per_child=1_500_000,  # In kB, checked between jobs.
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    beat_schedule={
        name: {"task": f"primarysite.{name}", "schedule": seconds, "options": {"expires": seconds}}
        for name, seconds in (("recover", _recover_seconds), ("tidy", _TIDY_SECONDS))
    },
)

# The sweeper runs every few seconds, and would fill the logs.
for name in ("celery.beat", "celery.worker.strategy", "celery.app.trace"):
    logging.getLogger(name).addFilter(
        lambda record: record.levelno > logging.INFO or "primarysite.recover" not in record.getMessage()
    )


@worker_init.connect
def import_before_forking(**_: Any) -> None:
    """So that no job waits for it, and the scheduler never loads it. Importing runs no OpenMP code."""
    # OpenMP's threads spin while they wait for each other. With one core busy, a fit took 40 times as long.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    for name in ("runner", *queue.QUEUES):
        if find_spec(module := f"primarysite.jobs.{name}"):
            import_module(module)

    gc.freeze()  # Or each full collection in a child walks, and so copies, all of these libraries.


@app.task(name=queue.RUN_TASK)
def run(job_id: int) -> None:
    from primarysite.jobs.runner import run_job

    # Only ending the process stops a fit in native code. The pool starts another.
    run_job(settings, job_id, abort=lambda: os._exit(1))


@app.task(name="primarysite.recover")
def recover() -> None:
    sweep.recover(settings)


@app.task(name="primarysite.tidy")
def tidy() -> None:
    sweep.tidy(settings)
