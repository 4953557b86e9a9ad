"""News of what came about with no one watching. A trigger on the jobs adds their failures."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection, any_, exists, func, insert, select, text, update

from primarysite.store.database import AnyRow
from primarysite.store.tables.automation import Event
from primarysite.store.tables.base import Json
from primarysite.store.tables.data import Dataset

_SHOWN = 10
_GIVE_UP_AFTER = timedelta(days=3)
_LONGEST_PAUSE = timedelta(hours=1)
_SHORTEST_PAUSE = timedelta(seconds=2)
_TIME_TO_SEND = timedelta(minutes=1)


def add(
    connection: Connection,
    kind: str,
    subject: str,
    message: str,
    dataset_ids: Sequence[int],
    job_id: int | None = None,
) -> None:
    values = {"kind": kind, "subject": subject, "message": message, "job_id": job_id}
    connection.execute(insert(Event).values(**values, dataset_ids=list(dataset_ids)))


def summary(connection: Connection) -> Json:
    """For `status`: each source, the challengers that await approval, and the last week's events."""
    queries = {
        "sources": """SELECT source, type, release, last_state, last_error, last_good_sync_at, next_sync_at,
                             awaits_approval FROM analytics.source ORDER BY source""",
        "waiting": "SELECT model, champion, challenger FROM analytics.challenge WHERE outcome = 'waiting'",
        # A source that fails every hour must not crowd out a promotion.
        "events": f"""SELECT * FROM (
                          SELECT DISTINCT ON (kind, subject) * FROM analytics.event
                          WHERE created_at > now() - interval '7 days' ORDER BY kind, subject, id DESC
                      ) latest ORDER BY id DESC LIMIT {_SHOWN}""",
    }
    return {name: list(map(dict, connection.execute(text(own)).mappings())) for name, own in queries.items()}


def take_unsent(connection: Connection) -> AnyRow | None:
    """The oldest event that is due at the webhook. No one else takes it for a while."""
    oldest = select(Event.id).where(Event.send_at <= func.now()).order_by(Event.id).limit(1)
    is_restricted = exists().where(Dataset.id == any_(Event.dataset_ids), Dataset.restricted)
    event_id = connection.scalar(oldest.with_for_update(skip_locked=True))
    if event_id is None:
        return None
    connection.execute(update(Event).where(Event.id == event_id).values(send_at=func.now() + _TIME_TO_SEND))
    return connection.execute(
        select(Event, is_restricted.label("is_restricted")).where(Event.id == event_id)
    ).one()


def mark_sent(connection: Connection, event_id: int | None = None) -> None:
    """By default all, so that a webhook that is set later gets no old news."""
    chosen = Event.send_at.is_not(None) if event_id is None else Event.id == event_id
    connection.execute(update(Event).where(chosen).values(send_at=None, send_error=None))


def mark_failed(connection: Connection, event: AnyRow, error: str) -> None:
    """The pause is the event's age, so it doubles."""
    age = connection.execute(select(func.now())).scalar_one() - event.created_at
    again = func.now() + min(max(age, _SHORTEST_PAUSE), _LONGEST_PAUSE) if age < _GIVE_UP_AFTER else None
    connection.execute(update(Event).where(Event.id == event.id).values(send_at=again, send_error=error))
