"""Which workers and schedulers are alive, on any host. Each keeps a key in Redis, which expires without it."""

import json
import logging
import os
import socket
from collections.abc import Iterable
from typing import TypedDict

import redis

from primarysite.jobs import queue
from primarysite.settings import Settings

EVERY_SECONDS = 5
_EXPIRES_SECONDS = 20

log = logging.getLogger(__name__)


class Presence(TypedDict):
    service: str
    host: str
    pid: int
    queues: list[str]


def _client(settings: Settings) -> redis.Redis:
    return redis.Redis.from_url(settings.redis(), socket_connect_timeout=2, socket_timeout=2, retry=None)


def _prefix(settings: Settings) -> str:
    app = queue.celery_app(settings.database(), settings.redis())
    return f"{app.conf.broker_transport_options['global_keyprefix']}alive:"


def announce(settings: Settings, service: str, queues: Iterable[str] = ()) -> None:
    own = Presence(service=service, host=socket.gethostname(), pid=os.getpid(), queues=sorted(queues))
    try:
        with _client(settings) as client:
            client.set(f"{_prefix(settings)}{own['host']}:{own['pid']}", json.dumps(own), ex=_EXPIRES_SECONDS)
    except redis.RedisError as error:
        log.warning("Cannot reach Redis (%s).", error)


def alive(settings: Settings) -> list[Presence] | None:
    """None if Redis does not answer."""
    try:
        with _client(settings) as client:
            keys = sorted(set(client.scan_iter(f"{_prefix(settings)}*", count=10_000)))
            return [json.loads(value) for value in (client.mget(keys) if keys else []) if value]
    except redis.RedisError:
        return None
