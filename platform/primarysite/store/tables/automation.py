"""What happens with no command typed: schedules, followers, challengers, and the news of them."""

from datetime import datetime

from sqlalchemy import ForeignKey, ForeignKeyConstraint, Index, Integer, text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from primarysite.store.tables.base import Base, Created, Id, Json, of_sample, one_of


class Schedule(Base):
    __tablename__ = "schedule"
    __table_args__ = ({"comment": "Makes a job at the times of a cron expression."},)

    name: Mapped[str] = mapped_column(primary_key=True)
    cron: Mapped[str]
    timezone: Mapped[str]
    kind: Mapped[str]
    parameters: Mapped[Json]
    dataset_ids: Mapped[list[int]] = mapped_column(ARRAY(Integer))
    next_at: Mapped[datetime]
    last_job_id: Mapped[int | None] = mapped_column(ForeignKey("job.id"))


class CohortFollow(Base):
    __tablename__ = "cohort_follow"
    __table_args__ = ({"comment": "A cohort that gets a snapshot after each release of its datasets."},)

    cohort_id: Mapped[int] = mapped_column(ForeignKey("cohort.id"), primary_key=True)


class ModelFollow(Base):
    __tablename__ = "model_follow"
    __table_args__ = ({"comment": "A model that is trained again on each new snapshot of a cohort."},)

    model_id: Mapped[int] = mapped_column(ForeignKey("model.id"), primary_key=True)
    cohort_id: Mapped[int] = mapped_column(ForeignKey("cohort.id"))
    needs_approval: Mapped[bool]


class Challenge(Base):
    __tablename__ = "challenge"
    __table_args__ = (
        *(
            ForeignKeyConstraint(["model_id", role], ["model_version.model_id", "model_version.number"])
            for role in ("champion", "challenger")
        ),
        one_of("outcome", ["promoted", "refused", "waiting", "rejected", "superseded"]),
        {"comment": "A new version against the one that served, on patients that no version trained on."},
    )

    id: Mapped[Id]
    model_id: Mapped[int]
    champion: Mapped[int]
    challenger: Mapped[int]
    snapshot_id: Mapped[int] = mapped_column(ForeignKey("snapshot.id"))
    outcome: Mapped[str]
    reasons: Mapped[list[str]] = mapped_column(comment="Why it was refused.")
    comparison: Mapped[Json] = mapped_column(comment="Both versions' scores, overall and by type.")
    created_at: Mapped[Created]


class ChallengeCall(Base):
    __tablename__ = "challenge_call"
    __table_args__ = (of_sample(), {"comment": "A call that a challenger's promotion would change."})

    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenge.id"), primary_key=True)
    dataset_id: Mapped[int] = mapped_column(primary_key=True)
    sample_id: Mapped[str] = mapped_column(primary_key=True)
    label: Mapped[str | None]
    is_held_out: Mapped[bool]
    champion_call: Mapped[str | None]
    challenger_call: Mapped[str | None]


class Event(Base):
    __tablename__ = "event"
    __table_args__ = (
        Index("event_unsent", "id", postgresql_where=text("send_at IS NOT NULL")),
        {"comment": "News for the administrator, shown by `status` and sent to the webhook."},
    )

    id: Mapped[Id]
    kind: Mapped[str]
    subject: Mapped[str]
    message: Mapped[str]
    dataset_ids: Mapped[list[int]] = mapped_column(ARRAY(Integer))
    job_id: Mapped[int | None] = mapped_column(ForeignKey("job.id"))
    created_at: Mapped[Created]
    send_at: Mapped[datetime | None] = mapped_column(
        server_default=text("now()"), comment="When the webhook is next tried; NULL once that is over."
    )
    send_error: Mapped[str | None]
