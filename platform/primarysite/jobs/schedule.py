"""The scheduler's turn: start the jobs that are due, and send events to the webhook."""

import time

from sqlalchemy import Engine

from primarysite.jobs import queue
from primarysite.settings import Settings
from primarysite.store import events, schedules
from primarysite.store.database import AnyRow, engine_for, transaction
from primarysite.store.tables.base import Json

_WEBHOOK_SECONDS = 5


def tick(settings: Settings) -> None:
    """Any number of processes may call it, as often as they like."""
    engine = engine_for(settings.database())
    with transaction(engine) as connection:
        started = schedules.start_due(connection)
        if not settings.webhook_url:
            events.mark_sent(connection)
    if started:
        queue.wake(settings)
    if settings.webhook_url:
        _send_events(engine, settings.webhook_url)


def _send_events(engine: Engine, url: str) -> None:
    deadline = time.monotonic() + _WEBHOOK_SECONDS
    while time.monotonic() < deadline:
        with transaction(engine) as connection:
            event = events.take_unsent(connection)
        if event is None:
            return
        error = _post(url, _payload(event))
        with transaction(engine) as connection:
            if error:
                events.mark_failed(connection, event, error)
                return
            events.mark_sent(connection, event.id)


def _payload(event: AnyRow) -> Json:
    """A failure's cause may quote a file, so it stays here, like all that is said of a restricted dataset."""
    is_private = event.is_restricted or event.kind.endswith("_failed")
    where = f"job show {event.job_id}" if event.job_id else "status"
    message = f"See `primarysite {where}`." if is_private else event.message
    text = f"{event.subject}: {event.kind.replace('_', ' ')}. {message}"
    described = {name: getattr(event, name) for name in ("id", "kind", "subject", "job_id")}
    # Chat services show `text`, and take angle brackets in it for links and mentions.
    shown = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return described | {"created_at": event.created_at.isoformat(), "message": message, "text": shown}


def _post(url: str, payload: Json) -> str | None:
    """The fault, without the URL, which is often a secret."""
    import httpx

    try:
        response = httpx.post(url, json=payload, timeout=_WEBHOOK_SECONDS)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return type(error).__name__
    return None if response.is_success else f"HTTP {response.status_code}"
