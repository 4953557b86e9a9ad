"""Schedules: a cron expression, and the job that it makes."""

from collections.abc import Sequence
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from sqlalchemy import Connection, delete, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert

from primarysite.errors import PrimarysiteError
from primarysite.store import jobs
from primarysite.store.actor import acting_as
from primarysite.store.database import AnyRow
from primarysite.store.tables.automation import Schedule
from primarysite.store.tables.base import Json
from primarysite.store.tables.jobs import LIVE_STATES, Job
from primarysite.wording import quoted

_NICKNAMES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}


def next_time(cron: str, timezone: str, after: datetime) -> datetime:
    try:
        zone = ZoneInfo(timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise PrimarysiteError(
            f"{quoted(timezone)} is no time zone. Write one such as Europe/Paris."
        ) from None
    try:
        return next(CronSim(_NICKNAMES.get(cron.lower(), cron), after.astimezone(zone))).astimezone(UTC)
    except (CronSimError, StopIteration) as error:
        raise PrimarysiteError(
            f"{quoted(cron)} is no schedule ({str(error).lower() or 'its time never comes'}). Write minute, "
            "hour, day, month and weekday as cron does: '0 2 * * *' is every night at two."
        ) from None


def _now(connection: Connection) -> datetime:
    """The database's clock is the one that all hosts share."""
    now: datetime = connection.execute(select(func.now())).scalar_one()
    return now


def put(
    connection: Connection,
    name: str,
    cron: str,
    kind: str,
    parameters: Json,
    dataset_ids: Sequence[int] = (),
    timezone: str = "UTC",
) -> datetime:
    """Add a schedule or change it. Returns when it is next due."""
    cron = " ".join(cron.split())
    next_at = next_time(cron, timezone, _now(connection))
    values = {"cron": cron, "timezone": timezone, "next_at": next_at}
    job = {"kind": kind, "parameters": parameters, "dataset_ids": list(dataset_ids)}
    statement = insert(Schedule).values(name=name, **values, **job)
    connection.execute(statement.on_conflict_do_update(index_elements=["name"], set_=values | job))
    return next_at


def get(connection: Connection, name: str) -> AnyRow | None:
    return connection.execute(select(Schedule).where(Schedule.name == name)).first()


def remove(connection: Connection, name: str) -> bool:
    """False if there was none."""
    return bool(connection.execute(delete(Schedule).where(Schedule.name == name)).rowcount)


def start_due(connection: Connection) -> list[int]:
    """One job for each schedule that is due, however many times it was missed, unless such a job is live.

    Of two schedulers one gets the row's lock, and the other then finds it no longer due.
    """
    due = select(Schedule).where(Schedule.next_at <= func.now()).with_for_update(skip_locked=True)
    started = []
    for row in connection.execute(due).all():
        values: Json = {"next_at": next_time(row.cron, row.timezone, _now(connection))}
        is_live = exists().where(
            Job.kind == row.kind, Job.dataset_ids == row.dataset_ids, Job.state.in_(LIVE_STATES)
        )
        if not connection.scalar(select(is_live)):
            with acting_as(f"schedule:{row.name}"):
                values["last_job_id"] = jobs.create(connection, row.kind, row.parameters, row.dataset_ids)
            started.append(values["last_job_id"])
        connection.execute(update(Schedule).where(Schedule.name == row.name).values(values))
    return started
