"""Who is acting: the account that ran the command, an API's caller, or whoever submitted the running job."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_actor: ContextVar[str | None] = ContextVar("actor", default=None)


def current_actor() -> str:
    try:
        return _actor.get() or os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):  # A container may run under an id that has no name.
        return f"uid {os.getuid()}"


@contextmanager
def acting_as(who: str | None) -> Iterator[None]:
    token = _actor.set(who)
    try:
        yield
    finally:
        _actor.reset(token)
