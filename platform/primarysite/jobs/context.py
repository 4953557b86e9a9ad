"""What a job is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection, Engine

from primarysite.measurements import Progress
from primarysite.settings import Settings
from primarysite.store.tables.base import Json

Publish = Callable[[Connection], Json]
"""A job's last step. It runs in the transaction that marks the job done, so it happens once or never.

Jobs that it creates there are sent as soon as that commits.
"""


@dataclass(frozen=True)
class Context:
    job_id: int
    parameters: Json
    settings: Settings
    engine: Engine
    progress: Progress
