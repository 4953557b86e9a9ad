"""Jobs that wait for their parts, as a training does for its folds. Parts may have parts, and be shared."""

import json
import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Integer,
    Select,
    any_,
    case,
    exists,
    func,
    select,
    update,
)
from sqlalchemy.dialects.postgresql import array
from sqlalchemy.orm import aliased

from primarysite.store.tables.base import Json
from primarysite.store.tables.blobs import cache
from primarysite.store.tables.jobs import LIVE_STATES, STOPPED_STATES, Job

_part, _whole = aliased(Job), aliased(Job)
_is_its_part = _part.id == any_(Job.waits_for_ids)
_is_its_whole = _whole.waits_for_ids.contains(array([Job.id], type_=Integer))

ENDED: dict[str, Any] = {"lease_until": None, "finished_at": func.clock_timestamp(), "progress": None}

is_part = exists().where(_is_its_whole)
has_unfinished_parts = exists().where(_is_its_part, _part.state != "succeeded")


def results(connection: Connection, job_id: int) -> list[Json]:
    """Of the parts that the job waited for, in the order in which it named them."""
    statement = (
        select(_part.result)
        .join_from(Job, _part, _is_its_part)
        .where(Job.id == job_id)
        .order_by(func.array_position(Job.waits_for_ids, _part.id))
    )
    return [result or {} for result in connection.scalars(statement)]


def _with_parts(ids: Sequence[int]) -> Select[int]:
    found = select(Job.id, Job.waits_for_ids).where(Job.id.in_(ids)).cte(recursive=True)
    below = select(Job.id, Job.waits_for_ids).join(found, Job.id == any_(found.c.waits_for_ids))
    return select(found.union(below).c.id)


def family(connection: Connection, job_id: int) -> Sequence[int]:
    """The job, all that wait for it, and all of their parts."""
    found = select(Job.id).where(Job.id == job_id).cte(recursive=True)
    above = select(Job.id).join(found, Job.waits_for_ids.contains(array([found.c.id], type_=Integer)))
    wholes = connection.scalars(select(found.union(above).c.id)).all()
    return connection.scalars(_with_parts(wholes)).all()


def forgotten(connection: Connection, whole_ids: Sequence[int]) -> list[int]:
    """The succeeded parts that these jobs must run again, since what they left in the cache is gone."""
    statement = select(_part.id, _part.result).join_from(Job, _part, _is_its_part)
    parts = connection.execute(statement.where(Job.id.in_(whole_ids), _part.state == "succeeded"))
    # A result names each such file as WORD/ID or WORD/ID/NAME.
    left = {id: set(re.findall(rf'"(\w+/{id}(?:/[^"]*)?)"', json.dumps(result))) for id, result in parts}
    kept = set(connection.scalars(select(cache.c.key).where(cache.c.key.in_(set().union(*left.values())))))
    ids = [id for id, keys in left.items() if keys - kept]
    return [*ids, *forgotten(connection, ids)] if ids else []


def joint_progress(connection: Connection, part_ids: Sequence[int]) -> tuple[str | None, float]:
    """The stage is None while no part has begun."""
    statement = select(Job.state, Job.stage, Job.progress).where(Job.id.in_(_with_parts(part_ids)))
    parts = connection.execute(statement.order_by(Job.id)).all()
    running = [part for part in parts if part.state == "running"]
    done = sum(part.state == "succeeded" for part in parts)
    fraction = (done + sum(part.progress or 0 for part in running)) / len(parts)
    if not running:
        return None, fraction
    stage = running[0].stage or "starting"
    return (f"{stage} ({done} of {len(parts)} parts done)" if len(parts) > 1 else stage), fraction


def settle(connection: Connection) -> None:
    """A part that has stopped stops its whole, with its cause. Parts that nothing now needs are cancelled."""
    cause = (
        select(_part.error).where(_is_its_part, _part.state == "failed").order_by(_part.id).limit(1)
    ).scalar_subquery()
    is_doomed = exists().where(_is_its_part, _part.state.in_(STOPPED_STATES))
    while _end(
        connection, is_doomed, state=case((cause.is_(None), "cancelled"), else_="failed"), error=cause
    ):
        pass
    is_needless = is_part & ~exists().where(_is_its_whole, _whole.state.in_(LIVE_STATES))
    while _end(connection, is_needless, state="cancelled", error=None):
        pass


def _end(connection: Connection, condition: ColumnElement[bool], **outcome: object) -> bool:
    # Waiting for a locked row could deadlock two parts that fail together. The sweeper comes back for it.
    chosen = (
        select(Job.id)
        .where(Job.state.in_(LIVE_STATES), condition)
        .with_for_update(skip_locked=True, key_share=True)
    )
    ids = connection.scalars(chosen).all()
    if ids:
        connection.execute(update(Job).where(Job.id.in_(ids)).values(**ENDED, **outcome))
    return bool(ids)
