"""Which services are alive, on any host. Each renews a key in Redis, which would expire."""

import json
import logging
import os
import socket
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TypedDict

import redis

from primarysite.errors import PrimarysiteError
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


def announce(settings: Settings, service: str, queues: Iterable[str] = ()) -> None:
    own = Presence(service=service, host=socket.gethostname(), pid=os.getpid(), queues=sorted(queues))
    try:
        client = queue.redis_client(settings.redis())
        client.set(
            f"{queue.key_prefix(settings)}alive:{own['host']}:{own['pid']}",
            json.dumps(own),
            ex=_EXPIRES_SECONDS,
        )
    except redis.RedisError as error:
        log.warning("Cannot reach Redis (%s).", error)


def keep_announcing(settings: Settings, service: str) -> None:
    while True:
        with suppress(PrimarysiteError):
            announce(settings, service)
        time.sleep(EVERY_SECONDS)


def alive(settings: Settings) -> list[Presence] | None:
    """None if Redis does not answer."""
    try:
        client = queue.redis_client(settings.redis())
        keys = sorted(set(client.scan_iter(f"{queue.key_prefix(settings)}alive:*", count=10_000)))
        return [json.loads(value) for value in (client.mget(keys) if keys else []) if value]
    except redis.RedisError:
        return None
