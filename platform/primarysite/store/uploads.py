"""Input files that wait in the database for their job."""

from datetime import timedelta
from typing import IO

from sqlalchemy import Connection, Integer, cast, delete, exists, func

from primarysite.store import blobs
from primarysite.store.tables.blobs import uploads
from primarysite.store.tables.jobs import LIVE_STATES, Job

_KEPT_FOR_RETRY = timedelta(days=7)
_OWNER = cast(func.split_part(uploads.c.key, "/", 1), Integer)


def write(connection: Connection, job_id: int, position: int, stream: IO[bytes]) -> None:
    blobs.write(connection, uploads, f"{job_id}/{position}", stream)


def read_into(connection: Connection, job_id: int, position: int, stream: IO[bytes]) -> bool:
    """False if it is gone."""
    return blobs.read_into(connection, uploads, f"{job_id}/{position}", stream)


def drop_spent(connection: Connection) -> None:
    is_spent = (Job.state == "succeeded") | (Job.finished_at < func.now() - _KEPT_FOR_RETRY)
    connection.execute(delete(uploads).where(exists().where(Job.id == _OWNER, is_spent)))


def drop_all_but_live(connection: Connection) -> None:
    connection.execute(delete(uploads).where(~exists().where(Job.id == _OWNER, Job.state.in_(LIVE_STATES))))
