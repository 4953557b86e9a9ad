"""Jobs. These rows are the truth; Redis only wakes workers."""

from datetime import datetime

from sqlalchemy import CheckConstraint, Index, Integer, text
from sqlalchemy.dialects.postgresql import ARRAY, JSON
from sqlalchemy.orm import Mapped, mapped_column

from primarysite.store.tables.base import Base, Created, Id, Json, one_of

LIVE_STATES = ("queued", "running")
STOPPED_STATES = ("failed", "cancelled")
LOADING_KINDS = ("ingest", "sync", "revise")
"""The jobs that store assays and publish releases."""


class Job(Base):
    __tablename__ = "job"
    __table_args__ = (
        one_of("state", [*LIVE_STATES, "succeeded", *STOPPED_STATES]),
        CheckConstraint("(state = 'running') = (lease_until IS NOT NULL)", name="lease_while_running"),
        CheckConstraint("state <> 'failed' OR error IS NOT NULL", name="failure_has_cause"),
        Index("job_live", "id", postgresql_where=text("state IN ('queued', 'running')")),
        Index("job_wholes", "waits_for_ids", postgresql_using="gin", postgresql_with={"fastupdate": "off"}),
        Index(None, "finished_at"),
        Index(None, "state", "id"),
        Index(None, "kind", "id"),
        {"comment": "A piece of work for the queue, and what came of it."},
    )

    id: Mapped[Id]
    kind: Mapped[str]
    parameters: Mapped[Json] = mapped_column(JSON, comment="Not jsonb, which refuses some file names.")
    dataset_ids: Mapped[list[int]] = mapped_column(ARRAY(Integer), comment="Those whose samples it touches.")
    waits_for_ids: Mapped[list[int]] = mapped_column(
        ARRAY(Integer), server_default="{}", comment="Its parts. It starts once they have all succeeded."
    )
    state: Mapped[str] = mapped_column(server_default="queued")
    attempts: Mapped[int] = mapped_column(server_default="0", comment="Only the last may publish.")
    attempts_allowed: Mapped[int]
    stage: Mapped[str | None]
    progress: Mapped[float | None] = mapped_column(comment="The fraction of the stage that is done.")
    result: Mapped[Json | None] = mapped_column(JSON, comment="Not jsonb, which would reorder it.")
    error: Mapped[str | None]
    created_at: Mapped[Created]
    sent_at: Mapped[datetime | None] = mapped_column(comment="When workers were last told of it.")
    started_at: Mapped[datetime | None]
    lease_until: Mapped[datetime | None] = mapped_column(comment="Past this, its worker is taken for dead.")
    finished_at: Mapped[datetime | None]
    submitted_by: Mapped[str | None]
    host: Mapped[str | None] = mapped_column(comment="Where its last attempt ran.")
    message_id: Mapped[str | None] = mapped_column(comment="Of the message that began its last attempt.")
