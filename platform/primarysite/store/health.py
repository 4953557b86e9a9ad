"""What an operator watches in the database."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection, case, exists, func, select, text

from primarysite.store.database import AnyRow
from primarysite.store.jobs import is_ready
from primarysite.store.tables.data import Release
from primarysite.store.tables.jobs import LIVE_STATES, Job


def live_jobs(connection: Connection) -> Sequence[AnyRow]:
    """By kind and state: how many, and the seconds of the oldest. A `waiting` job waits for other jobs."""
    state = case((Job.state == "running", "running"), (is_ready(), "queued"), else_="waiting")
    since = case((Job.state == "running", Job.started_at), else_=Job.created_at)
    live = (
        select(Job.kind, state.label("state"), since.label("since"))
        .where(Job.state.in_(LIVE_STATES))
        .subquery()
    )
    seconds = func.date_part("epoch", func.now() - func.min(live.c.since)).label("seconds")
    statement = select(live.c.kind, live.c.state, func.count().label("jobs"), seconds)
    return connection.execute(statement.group_by(live.c.kind, live.c.state)).all()


def ended_jobs(connection: Connection, within: timedelta) -> dict[str, int]:
    """By state."""
    statement = (
        select(Job.state, func.count()).where(Job.finished_at > func.now() - within).group_by(Job.state)
    )
    return dict(connection.execute(statement).all())


def last_good_syncs(connection: Connection) -> Sequence[AnyRow]:
    return connection.execute(text("SELECT source, last_good_sync_at FROM analytics.source")).all()


def has_data(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().select_from(Release))))


def database_bytes(connection: Connection) -> int:
    return int(connection.execute(select(func.pg_database_size(func.current_database()))).scalar_one())
