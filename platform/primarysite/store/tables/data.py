"""Datasets, their releases, and the samples and assays in them."""

from sqlalchemy import CheckConstraint, ForeignKey, ForeignKeyConstraint, Index, UniqueConstraint, false, text
from sqlalchemy.orm import Mapped, mapped_column
from sqlalchemy.schema import SchemaItem

from primarysite.genome.builds import BUILDS
from primarysite.measurements import Kind
from primarysite.store.tables.base import Base, Created, Id, Json, of_sample, one_of


class Dataset(Base):
    __tablename__ = "dataset"
    __table_args__ = ({"comment": "A named line of releases. The one with the highest number is current."},)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    restricted: Mapped[bool] = mapped_column(
        server_default=false(), comment="Hidden from all but the principals in dataset_grant."
    )
    created_at: Mapped[Created]


class Release(Base):
    __tablename__ = "release"
    __table_args__ = (
        CheckConstraint("number > 0", name="number_positive"),
        {"comment": "An immutable set of assays, replicate choices and sample facts."},
    )

    dataset_id: Mapped[int] = mapped_column(ForeignKey("dataset.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    gene_reference: Mapped[str] = mapped_column(comment="Version of the table that resolved its new genes.")
    namespace: Mapped[str | None] = mapped_column(
        comment="Shared by datasets whose ids name the same patients."
    )
    patient_pattern: Mapped[str | None] = mapped_column(comment="Finds a patient's id in a sample's.")
    changes: Mapped[Json] = mapped_column(comment="Counts of what differs from the release before.")
    job_id: Mapped[int] = mapped_column(ForeignKey("job.id"), unique=True)
    created_at: Mapped[Created]


class Sample(Base):
    __tablename__ = "sample"
    __table_args__ = (
        {"comment": "A sample's identity in a dataset. What is known of it is in sample_fact."},
    )

    dataset_id: Mapped[int] = mapped_column(ForeignKey("dataset.id"), primary_key=True)
    sample_id: Mapped[str] = mapped_column(primary_key=True)


class InReleases:
    """A row that holds for a run of releases, so a release costs only what it changes."""

    since_release: Mapped[int] = mapped_column(primary_key=True, sort_order=1)
    until_release: Mapped[int | None] = mapped_column(
        sort_order=1, comment="The first release without this row; NULL while it is current."
    )


def _release_constraints() -> tuple[SchemaItem, ...]:
    release = ["release.dataset_id", "release.number"]
    return (
        of_sample(),
        ForeignKeyConstraint(["dataset_id", "since_release"], release),
        ForeignKeyConstraint(["dataset_id", "until_release"], release),
        CheckConstraint("until_release > since_release", name="releases_in_order"),
    )


_IS_CURRENT = "until_release IS NULL"


class SampleFact(InReleases, Base):
    __tablename__ = "sample_fact"
    __table_args__ = (
        *_release_constraints(),
        Index(
            "sample_fact_current", "dataset_id", "sample_id", unique=True, postgresql_where=text(_IS_CURRENT)
        ),
        Index(None, "patient_key"),
        Index(None, "patient_id"),
        Index("sample_page_by_type", "cancer_type", "dataset_id", "sample_id"),
        Index("sample_page_by_sample_type", "sample_type", "dataset_id", "sample_id"),
        Index("sample_page_of_normals", "dataset_id", "sample_id", postgresql_where=text("NOT is_tumour")),
        one_of("sex", ["female", "male"]),
        CheckConstraint("age >= 0", name="age_not_negative"),
        {"comment": "What a run of releases says of a sample and its patient."},
    )

    dataset_id: Mapped[int] = mapped_column(primary_key=True)
    sample_id: Mapped[str] = mapped_column(primary_key=True)
    sample_key: Mapped[str] = mapped_column(comment="Equal in all datasets that hold this sample.")
    patient_id: Mapped[str]
    patient_key: Mapped[str] = mapped_column(comment="Equal in all datasets that hold this patient.")
    cancer_type: Mapped[str | None]
    sample_type: Mapped[str | None]
    is_tumour: Mapped[bool]
    sex: Mapped[str | None]
    age: Mapped[float | None] = mapped_column(comment="In years.")
    survival_days: Mapped[float | None]
    survival_event: Mapped[bool | None]
    attributes: Mapped[Json] = mapped_column(comment="The sheets' other columns.")
    stated: Mapped[Json] = mapped_column(comment="The sheets' cells, from which the other columns derive.")


class Assay(Base):
    __tablename__ = "assay"
    __table_args__ = (
        of_sample(),
        UniqueConstraint("content_hash", "dataset_id"),
        one_of("kind", Kind),
        one_of("build", BUILDS),
        CheckConstraint("size >= 0", name="size_not_negative"),
        CheckConstraint("kind NOT IN ('mutations', 'segments') OR build IS NOT NULL", name="loci_have_build"),
        CheckConstraint(
            "kind IN ('mutations', 'segments') OR (layout_id IS NOT NULL AND unit IS NOT NULL)",
            name="matrix_is_described",
        ),
        {"comment": "One immutable measurement of one sample. Invisible until a release names it."},
    )

    id: Mapped[Id]
    dataset_id: Mapped[int]
    sample_id: Mapped[str]
    kind: Mapped[str]
    aliquot: Mapped[str]
    build: Mapped[str | None]
    unit: Mapped[str | None]
    platform: Mapped[str | None]
    panel: Mapped[str | None] = mapped_column(comment="As given with the file; a sample sheet overrides it.")
    size: Mapped[int] = mapped_column(
        comment="Calls, segments or features. 0 is assayed, with nothing found."
    )
    layout_id: Mapped[int | None] = mapped_column(ForeignKey("layout.id"))
    source_file: Mapped[str]
    content_hash: Mapped[bytes] = mapped_column(comment="SHA-256 of its description and parsed values.")
    created_at: Mapped[Created]


class ReleaseAssay(InReleases, Base):
    __tablename__ = "release_assay"
    __table_args__ = (
        *_release_constraints(),
        Index(
            "release_assay_one_chosen",
            "dataset_id",
            "sample_id",
            "kind",
            unique=True,
            postgresql_where=text(f"is_chosen AND {_IS_CURRENT}"),
        ),
        Index(None, "sample_id", "kind"),
        Index(None, "kind", "dataset_id"),
        {"comment": "An assay's place in a run of releases."},
    )

    assay_id: Mapped[int] = mapped_column(ForeignKey("assay.id"), primary_key=True)
    dataset_id: Mapped[int]
    sample_id: Mapped[str]
    kind: Mapped[str]
    is_chosen: Mapped[bool] = mapped_column(comment="The one replicate that views and cohorts use.")
    panel: Mapped[str | None] = mapped_column(comment="The genes sequenced; NULL for an exome or genome.")
