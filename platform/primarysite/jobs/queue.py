"""Waking workers. A message carries only a job's id, and is sent after its row is committed."""

import logging
from collections.abc import Iterable
from functools import cache

import redis
from celery import Celery
from kombu.exceptions import OperationalError

from primarysite.settings import Settings
from primarysite.store.database import engine_for, transaction
from primarysite.store.installation import installation_name
from primarysite.store.jobs import advance

RUN_TASK = "primarysite.run"
QUEUES = {
    "ingest": "ingest",
    "cohort": "ingest",
    "featurize": "featurize",
    "predict": "featurize",
    "evaluate": "featurize",
    "train": "train",
    "fit": "train",
    "fold": "train",
    "compare": "train",
    "analyse": "train",
    "sync": "ingest",
    "revise": "ingest",
    "survey": "ingest",
    "follow": "ingest",
    "challenge": "train",
    "backup": "ingest",
}
"""The queue of each kind of job. Its work is `run` in the module of that name."""
NAMES = sorted(set(QUEUES.values()))

log = logging.getLogger(__name__)


@cache
def celery_app(database_url: str, redis_url: str) -> Celery:
    with transaction(engine_for(database_url)) as connection:
        prefix = installation_name(connection)
    app = Celery("primarysite", broker=redis_url, fixups=[])
    app.conf.update(
        # Installations that share a Redis must not take each other's messages.
        broker_transport_options={
            "global_keyprefix": f"{prefix}:",
            "socket_connect_timeout": 5,
            "socket_timeout": 30,
            "socket_keepalive": True,
        },
        task_default_queue="ingest",
        task_ignore_result=True,
        task_publish_retry=False,
    )
    return app


@cache
def redis_client(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, socket_connect_timeout=2, socket_timeout=2, retry=None)


def key_prefix(settings: Settings) -> str:
    return str(
        celery_app(settings.database(), settings.redis()).conf.broker_transport_options["global_keyprefix"]
    )


def lengths(settings: Settings) -> dict[str, int]:
    """The messages in each queue. Empty if Redis does not answer."""
    try:
        return {name: redis_client(settings.redis()).llen(key_prefix(settings) + name) for name in NAMES}
    except redis.RedisError:
        return {}


def wake(settings: Settings) -> None:
    """Send every job that has become ready. Call it after the commit that creates or frees one."""
    with transaction(engine_for(settings.database())) as connection:
        ready = advance(connection)
    send(settings, ready)


def send(settings: Settings, jobs: Iterable[tuple[int, str]]) -> None:
    app = celery_app(settings.database(), settings.redis())
    for job_id, kind in jobs:
        try:
            app.send_task(RUN_TASK, (job_id,), queue=QUEUES[kind], ignore_result=True)
        except OperationalError as error:
            log.warning("Job %s is stored, and will start when Redis is back (%s).", job_id, error)
            return
