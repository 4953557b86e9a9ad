"""The Celery app, which `primarysite serve worker` runs."""

import gc
import os
from typing import Any

from celery import signals
from celery.exceptions import WorkerLostError
from celery.worker import state
from kombu import Exchange, Queue

from primarysite.jobs import presence, queue, runner, scratch
from primarysite.jobs.heartbeat import OUT_OF_MEMORY
from primarysite.logs import log_as_json
from primarysite.settings import load_settings
from primarysite.store.database import engine_for

_TIDY_SECONDS = 300
_WATCH_SECONDS = 2

settings = load_settings()
app = queue.celery_app(settings.database(), settings.redis())
app.conf.update(
    task_queues=[Queue(name, Exchange(name), routing_key=name) for name in queue.NAMES],
    # A message is acknowledged on receipt: the job's row, not Redis, knows whether it was done.
    task_acks_late=False,
    worker_concurrency=settings.worker_processes,
    worker_prefetch_multiplier=1,
    worker_disable_prefetch=True,
    worker_enable_remote_control=False,
    worker_max_memory_per_child=1_500_000,  # In kB, checked between jobs.
    worker_proc_alive_timeout=60,  # A busy host may take longer than the default 4 s to fork.
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)


@signals.setup_logging.connect
def use_own_logs(**_: Any) -> None:
    log_as_json("worker")


@signals.worker_init.connect
def import_before_forking(**_: Any) -> None:
    """So that no job waits for it. Importing runs no OpenMP code."""
    # OpenMP's threads spin while they wait for each other. With one core busy, a fit took 40 times as long.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    for kind in queue.QUEUES:
        runner.work_of(kind)
    gc.freeze()  # Or each full collection in a child walks, and so copies, all of these libraries.


@signals.worker_process_init.connect
def leave_the_parents_connections(**_: Any) -> None:
    engine_for(settings.database()).dispose(close=False)


@signals.worker_ready.connect
def start_upkeep(sender: Any, **_: Any) -> None:
    queues = list(app.amqp.queues.consume_from)
    presence.announce(settings, "worker", queues)
    sender.timer.call_repeatedly(presence.EVERY_SECONDS, presence.announce, (settings, "worker", queues))
    sender.timer.call_repeatedly(_TIDY_SECONDS, scratch.remove_abandoned, (settings,))
    sender.timer.call_repeatedly(min(_WATCH_SECONDS, settings.lease_seconds / 4), watch_over_children)


def watch_over_children() -> None:
    runner.watch_over(settings, {own.id: own.worker_pid for own in state.active_requests if own.worker_pid})


@signals.task_failure.connect
def report_lost_process(task_id: str, exception: BaseException, **_: Any) -> None:
    """Only the parent learns how a process died, and it learns long before the lease lapses."""
    if isinstance(exception, WorkerLostError):
        runner.record_death(settings, task_id, str(exception))


@app.task(name=queue.RUN_TASK, bind=True)
def run(task: Any, job_id: int) -> None:
    try:
        # Only ending the process stops a fit in native code. The pool starts another.
        runner.run_job(settings, job_id, task.request.id, abort=os._exit)
    except MemoryError:
        os._exit(OUT_OF_MEMORY)  # Celery would shut the whole worker down.
