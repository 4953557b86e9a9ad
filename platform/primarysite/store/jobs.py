"""A job's life: queued, running under a lease, ended.

An attempt is known by its number. Once the job is cancelled or given to another worker, the earlier
attempt's updates match no row, so it can neither publish nor overwrite the outcome.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Update,
    and_,
    case,
    exists,
    func,
    insert,
    select,
    update,
)
from sqlalchemy.orm import aliased

from primarysite.errors import NotFoundError, PrimarysiteError
from primarysite.store import job_parts
from primarysite.store.database import actor_of
from primarysite.store.tables.base import Json
from primarysite.store.tables.jobs import LIVE_STATES, LOADING_KINDS, STOPPED_STATES, Job

ATTEMPTS = 3
_LARGEST_ID = 2**31 - 1


@dataclass(frozen=True)
class Attempt:
    job_id: int
    number: int
    kind: str
    parameters: Json
    submitted_by: str | None

    def update(self) -> Update:
        return update(Job).where(Job.id == self.job_id, Job.attempts == self.number, Job.state == "running")


def create(
    connection: Connection,
    kind: str,
    parameters: Json,
    dataset_ids: Sequence[int],
    waits_for: Sequence[int] = (),
) -> int:
    """It waits for its parts, which exist for its sake: they stop when it does. `queue.wake` starts it."""
    values = {
        "kind": kind,
        "parameters": parameters,
        "dataset_ids": list(dataset_ids),
        "waits_for_ids": list(waits_for),
        "submitted_by": actor_of(connection),
    }
    return connection.execute(
        insert(Job).values(**values, attempts_allowed=ATTEMPTS).returning(Job.id)
    ).scalar_one()


def get(connection: Connection, job_id: int) -> dict[str, Any]:
    shown = [
        column for column in Job.__table__.c if column.name not in ("parameters", "dataset_ids", "message_id")
    ]
    row = (
        connection.execute(select(*shown).where(Job.id == job_id)).first()
        if abs(job_id) < _LARGEST_ID
        else None
    )
    if row is None:
        raise NotFoundError(f"There is no job {job_id}.")
    job = row._asdict()
    if row.state == "queued" and row.waits_for_ids:
        job["stage"], job["progress"] = job_parts.joint_progress(connection, row.waits_for_ids)
    return job


def count_live(connection: Connection, submitted_by: str) -> int:
    """Without their parts."""
    is_theirs = Job.state.in_(LIVE_STATES) & (Job.submitted_by == submitted_by)
    return connection.execute(select(func.count()).where(is_theirs, ~job_parts.is_part)).scalar_one()


def is_ready() -> ColumnElement[bool]:
    """A dataset's loads run in the order given, or a slow one would undo the correction after it."""
    other = aliased(Job)
    is_in_the_way = and_(
        Job.kind.in_(LOADING_KINDS),
        other.kind.in_(LOADING_KINDS),
        other.state.in_(LIVE_STATES),
        other.dataset_ids.overlap(Job.dataset_ids),
        (other.id < Job.id) | (other.state == "running"),
    )
    return (Job.state == "queued") & ~job_parts.has_unfinished_parts & ~exists().where(is_in_the_way)


def claim(
    connection: Connection,
    job_id: int,
    lease: timedelta,
    host: str | None = None,
    message_id: str | None = None,
) -> Attempt | None:
    """None if the job is not ours to run: a message may arrive twice, or late."""
    row = connection.execute(
        update(Job)
        .where(Job.id == job_id, is_ready())
        .values(
            state="running",
            attempts=Job.attempts + 1,
            host=host,
            message_id=message_id,
            progress=None,
            started_at=func.now(),
            lease_until=func.now() + lease,
        )
        .returning(Job.id, Job.attempts, Job.kind, Job.parameters, Job.submitted_by)
    ).first()
    return Attempt(*row) if row else None


def renew(
    connection: Connection, attempt: Attempt, lease: timedelta, stage: str | None, progress: float
) -> bool:
    values = {"lease_until": func.clock_timestamp() + lease, "stage": stage, "progress": progress}
    return bool(connection.execute(attempt.update().values(values)).rowcount)


def renew_deliveries(
    connection: Connection, message_ids: Sequence[str], lease: timedelta
) -> Sequence[str | None]:
    """For the parent of the processes that were given these messages. Returns those of cancelled jobs."""
    is_theirs = Job.message_id.in_(message_ids)
    held = (
        select(Job.id)
        .where(Job.state == "running", is_theirs)
        .with_for_update(skip_locked=True, key_share=True)
    )
    connection.execute(update(Job).where(Job.id.in_(held)).values(lease_until=func.clock_timestamp() + lease))
    return connection.scalars(select(Job.message_id).where(Job.state == "cancelled", is_theirs)).all()


def hold(connection: Connection, attempt: Attempt) -> bool:
    """Lock the job to the end of the transaction, if this attempt still has it."""
    return bool(connection.execute(attempt.update().values(stage="publishing", progress=None)).rowcount)


def _ended(state: Any) -> dict[str, Any]:
    return job_parts.ENDED | {"state": state}


def succeed(connection: Connection, attempt: Attempt, result: Json) -> None:
    values = _ended("succeeded") | {"result": result, "error": None, "stage": None, "progress": 1}
    connection.execute(attempt.update().values(values))


def fail(connection: Connection, attempt: Attempt, error: str) -> None:
    connection.execute(attempt.update().values(**_ended("failed"), error=error))


def _put_back(error: str) -> dict[str, Any]:
    is_spent = Job.attempts >= Job.attempts_allowed
    return _ended(case((is_spent, "failed"), else_="queued")) | {
        "finished_at": case((is_spent, func.now())),
        "error": error,
        "sent_at": None,
        "stage": case((is_spent, Job.stage)),
    }


def put_back(connection: Connection, attempt: Attempt, error: str, after_pause: bool = False) -> None:
    """To be tried again, unless its attempts are spent. The pause lasts a lease."""
    values = _put_back(error) | ({"sent_at": func.now()} if after_pause else {})
    connection.execute(attempt.update().values(values))


def put_back_delivery(connection: Connection, message_id: str, error: str) -> None:
    held = select(Job.id).where(Job.state == "running", Job.message_id == message_id)
    connection.execute(
        update(Job).where(Job.id.in_(held.with_for_update(skip_locked=True))).values(_put_back(error))
    )


def take_back(connection: Connection) -> None:
    """The jobs of dead workers."""
    lapsed = select(Job.id).where(Job.state == "running", Job.lease_until < func.now())
    died = "Its worker stopped without a word. It may have been killed, or have run out of memory."
    connection.execute(
        update(Job).where(Job.id.in_(lapsed.with_for_update(skip_locked=True))).values(_put_back(died))
    )


def forget_sending(connection: Connection, kinds: Sequence[str], older_than: timedelta) -> None:
    """So that `advance` gives these jobs again."""
    is_stale = (Job.state == "queued") & Job.kind.in_(kinds) & (Job.sent_at < func.now() - older_than)
    stale = select(Job.id).where(is_stale).with_for_update(skip_locked=True, key_share=True)
    connection.execute(update(Job).where(Job.id.in_(stale)).values(sent_at=None))


def advance(connection: Connection) -> list[tuple[int, str]]:
    """The jobs that can start and that no worker has been told of. The caller sends them, after commit."""
    job_parts.settle(connection)
    ready = (
        select(Job.id)
        .where(is_ready(), Job.sent_at.is_(None))
        .with_for_update(skip_locked=True, key_share=True)
    )
    statement = update(Job).where(Job.id.in_(ready)).values(sent_at=func.now()).returning(Job.id, Job.kind)
    return sorted((job_id, kind) for job_id, kind in connection.execute(statement))


def cancel(connection: Connection, job_id: int) -> None:
    get(connection, job_id)
    if not cancel_if_live(connection, job_id):
        raise PrimarysiteError(f"Job {job_id} has already ended: it {_outcome(connection, job_id)}.")


def cancel_if_live(connection: Connection, job_id: int) -> bool:
    """A job that was just listed as live may have ended since."""
    is_live = (Job.id == job_id) & Job.state.in_(LIVE_STATES)
    cancelled = connection.execute(update(Job).where(is_live).values(**_ended("cancelled"), error=None))
    job_parts.settle(connection)
    return bool(cancelled.rowcount)


def retry(connection: Connection, job_id: int) -> None:
    """With all that stopped along with it; parts that succeeded are kept."""
    if get(connection, job_id)["state"] not in STOPPED_STATES:
        raise PrimarysiteError(f"Job {job_id} {_outcome(connection, job_id)}, so there is nothing to retry.")
    is_stopped = Job.id.in_(job_parts.family(connection, job_id)) & Job.state.in_(STOPPED_STATES)
    stopped = connection.scalars(select(Job.id).where(is_stopped).with_for_update(key_share=True)).all()
    queue_again(connection, [*stopped, *job_parts.forgotten(connection, stopped)])


def queue_again(connection: Connection, ids: Sequence[int]) -> None:
    blank = dict.fromkeys(["sent_at", "finished_at", "error", "stage", "result"])
    again = {"state": "queued", "attempts_allowed": Job.attempts + ATTEMPTS}
    connection.execute(update(Job).where(Job.id.in_(ids)).values(again | blank))


def _outcome(connection: Connection, job_id: int) -> str:
    state = get(connection, job_id)["state"]
    return {"cancelled": "was cancelled", "queued": "is queued", "running": "is running"}.get(
        state, str(state)
    )
