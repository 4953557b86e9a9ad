"""Cohorts and their frozen snapshots."""

from sqlalchemy import ForeignKey, ForeignKeyConstraint, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from primarysite.store.tables.base import Base, Created, Id, Json, of_sample


class Cohort(Base):
    __tablename__ = "cohort"
    __table_args__ = ({"comment": "A saved selection. Its snapshot with the highest number is current."},)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)


class Snapshot(Base):
    __tablename__ = "snapshot"
    __table_args__ = (
        UniqueConstraint("cohort_id", "number"),
        {"comment": "The samples, labels and assays that a selection gave at one time."},
    )

    id: Mapped[Id]
    cohort_id: Mapped[int] = mapped_column(ForeignKey("cohort.id"))
    number: Mapped[int]
    selection: Mapped[Json]
    releases: Mapped[Json] = mapped_column(comment="The release of each dataset that it was taken from.")
    content_hash: Mapped[bytes]
    created_at: Mapped[Created]


class SnapshotSample(Base):
    __tablename__ = "snapshot_sample"
    __table_args__ = (
        of_sample(),
        {"comment": "A member. A sample that several datasets hold is one member."},
    )

    snapshot_id: Mapped[int] = mapped_column(ForeignKey("snapshot.id"), primary_key=True)
    sample_key: Mapped[str] = mapped_column(primary_key=True)
    dataset_id: Mapped[int]
    sample_id: Mapped[str]
    patient_key: Mapped[str]
    label: Mapped[str]
    tissue: Mapped[str | None] = mapped_column(comment="For a NORMAL member, its patient's cancer type.")
    sample_type: Mapped[str | None]
    is_tumour: Mapped[bool]
    sex: Mapped[str | None]
    biopsy_site: Mapped[str | None]
    kinds: Mapped[list[str]]


class SnapshotAssay(Base):
    __tablename__ = "snapshot_assay"
    __table_args__ = (
        ForeignKeyConstraint(
            ["snapshot_id", "sample_key"], ["snapshot_sample.snapshot_id", "snapshot_sample.sample_key"]
        ),
        Index(None, "assay_id"),
        {"comment": "A member's assay of one kind."},
    )

    snapshot_id: Mapped[int] = mapped_column(primary_key=True)
    sample_key: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    dataset_id: Mapped[int] = mapped_column(comment="The assay's.")
    assay_id: Mapped[int] = mapped_column(ForeignKey("assay.id"))
    panel: Mapped[str | None]
