"""Sources, what their syncs remember, and what users say over them."""

from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey, ForeignKeyConstraint, Index, Integer, false
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from primarysite.store.tables.base import Base, Created, Id, Json


class Source(Base):
    __tablename__ = "source"
    __table_args__ = ({"comment": "Where a dataset's releases come from."},)

    dataset_id: Mapped[int] = mapped_column(ForeignKey("dataset.id"), primary_key=True)
    type: Mapped[str]
    settings: Mapped[Json]
    published: Mapped[str | None] = mapped_column(
        comment="A digest of what it last published. Until that changes, a sync makes no release."
    )
    held: Mapped[Json | None] = mapped_column(comment="The digest and losses of a sync that awaits approval.")
    last_job_id: Mapped[int | None] = mapped_column(ForeignKey("job.id"))
    last_good_sync_at: Mapped[datetime | None]
    created_at: Mapped[Created]


class SourceItem(Base):
    __tablename__ = "source_item"
    __table_args__ = (
        {"comment": "What a file, series, study or folder gave when last read, be it published or not yet."},
    )

    dataset_id: Mapped[int] = mapped_column(
        ForeignKey("source.dataset_id", ondelete="CASCADE"), primary_key=True
    )
    key: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[str | None] = mapped_column(
        comment="A digest of what the service says of it, if anything."
    )
    checksum: Mapped[str] = mapped_column(comment="Of its content, and of how it was read.")
    assay_ids: Mapped[list[int]] = mapped_column(ARRAY(Integer))
    samples: Mapped[Json] = mapped_column(comment="What it states of each sample, by id.")
    patients: Mapped[Json]
    pipelines: Mapped[Json]
    not_read: Mapped[str | None] = mapped_column(comment="Why a search's find was passed over.")


class SourceFile(Base):
    __tablename__ = "source_file"
    __table_args__ = (
        ForeignKeyConstraint(
            ["dataset_id", "item"], ["source_item.dataset_id", "source_item.key"], ondelete="CASCADE"
        ),
        {"comment": "A file among an item's several, so that it is not read again when another changes."},
    )

    dataset_id: Mapped[int] = mapped_column(primary_key=True)
    item: Mapped[str] = mapped_column(primary_key=True)
    name_digest: Mapped[str] = mapped_column(primary_key=True, comment="A name may hold a patient's.")
    stamp: Mapped[str | None] = mapped_column(comment="A digest of a local file's size and times.")
    checksum: Mapped[str]
    context: Mapped[str | None] = mapped_column(
        comment="A digest of what options and other files say of it. NULL if it must always be read."
    )
    subjects: Mapped[list[int]] = mapped_column(
        ARRAY(BigInteger), comment="A hash of each sample and kind in it, to find files that share an assay."
    )
    assay_ids: Mapped[list[int]] = mapped_column(ARRAY(Integer))


class ReleaseOrigin(Base):
    __tablename__ = "release_origin"
    __table_args__ = (
        ForeignKeyConstraint(
            ["dataset_id", "release"], ["release.dataset_id", "release.number"], ondelete="CASCADE"
        ),
        {"comment": "What its source said of a release."},
    )

    dataset_id: Mapped[int] = mapped_column(primary_key=True)
    release: Mapped[int] = mapped_column(primary_key=True)
    version: Mapped[str | None] = mapped_column(comment="The service's own name for it.")
    pipelines: Mapped[Json] = mapped_column(comment="How each kind, series or table was processed.")


class Correction(Base):
    __tablename__ = "correction"
    __table_args__ = (
        Index(None, "dataset_id", "sample_id"),
        {"comment": "A user's word on a sample. It holds in every later release, until it is withdrawn."},
    )

    id: Mapped[Id]
    dataset_id: Mapped[int] = mapped_column(ForeignKey("dataset.id"))
    sample_id: Mapped[str]
    cells: Mapped[Json] = mapped_column(comment="As in a sample sheet.")
    is_excluded: Mapped[bool] = mapped_column(server_default=false())
    reason: Mapped[str | None]
    made_by: Mapped[str]
    job_id: Mapped[int] = mapped_column(ForeignKey("job.id"))
    created_at: Mapped[Created]
    withdrawn_at: Mapped[datetime | None]


class LabelRule(Base):
    __tablename__ = "label_rule"
    __table_args__ = ({"comment": "Labels the samples whose characteristics match."},)

    id: Mapped[Id]
    dataset_id: Mapped[int] = mapped_column(ForeignKey("dataset.id"))
    conditions: Mapped[Json] = mapped_column(comment="A pattern for each characteristic. All must match.")
    cancer_type: Mapped[str | None]
    sample_type: Mapped[str | None]
    created_at: Mapped[Created]


class ServiceTurn(Base):
    __tablename__ = "service_turn"
    __table_args__ = ({"comment": "When any worker may next ask something of an outside service."},)

    service: Mapped[str] = mapped_column(primary_key=True)
    next_at: Mapped[datetime]
    paused_until: Mapped[datetime | None] = mapped_column(comment="As the service asked, by Retry-After.")
