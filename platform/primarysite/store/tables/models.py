"""Model versions, their scores, and their predictions."""

from sqlalchemy import (
    CheckConstraint,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    UniqueConstraint,
    false,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from primarysite.store.tables.base import Base, Created, Id, Json, of_sample, one_of


class Model(Base):
    __tablename__ = "model"
    __table_args__ = ({"comment": "A named line of versions."},)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)


class ModelVersion(Base):
    __tablename__ = "model_version"
    __table_args__ = (
        UniqueConstraint("model_id", "number"),
        {"comment": "An immutable trained model."},
    )

    id: Mapped[Id]
    model_id: Mapped[int] = mapped_column(ForeignKey("model.id"))
    number: Mapped[int]
    recipe: Mapped[str]
    parameters: Mapped[Json]
    seed: Mapped[int]
    classes: Mapped[list[str]]
    libraries: Mapped[Json]
    snapshot_id: Mapped[int | None] = mapped_column(
        ForeignKey("snapshot.id"), comment="What it was trained on; NULL if that happened elsewhere."
    )
    bundle_key: Mapped[str] = mapped_column(comment="The bundle's SHA-256, and its key in bundle_chunk.")
    created_at: Mapped[Created]
    holds_sample_values: Mapped[bool] = mapped_column(
        server_default=false(),
        comment="Its bundle has training samples' values: neighbours or support vectors.",
    )


class ModelSample(Base):
    __tablename__ = "model_sample"
    __table_args__ = (of_sample(), one_of("part", ["train", "test"]), {"comment": "A version's split."})

    version_id: Mapped[int] = mapped_column(ForeignKey("model_version.id"), primary_key=True)
    sample_key: Mapped[str] = mapped_column(primary_key=True)
    dataset_id: Mapped[int]
    sample_id: Mapped[str]
    patient_key: Mapped[str]
    part: Mapped[str]


class Promotion(Base):
    __tablename__ = "promotion"
    __table_args__ = (
        ForeignKeyConstraint(["model_id", "number"], ["model_version.model_id", "model_version.number"]),
        Index(None, "model_id", "id"),
        {"comment": "An append-only log. A model's last row names the version that serves."},
    )

    id: Mapped[Id]
    model_id: Mapped[int]
    number: Mapped[int]
    promoted_by: Mapped[str] = mapped_column(server_default=func.session_user())
    created_at: Mapped[Created]


class Evaluation(Base):
    __tablename__ = "evaluation"
    __table_args__ = (
        Index(None, "version_id", "split", "id"),
        {"comment": "A version's scores on one set of samples. The views show the last of each split."},
    )

    id: Mapped[Id]
    version_id: Mapped[int] = mapped_column(ForeignKey("model_version.id"))
    split: Mapped[str] = mapped_column(comment="test, cv, or a cohort's name.")
    snapshot_id: Mapped[int | None] = mapped_column(ForeignKey("snapshot.id"))
    scores: Mapped[Json] = mapped_column(comment="overall, per_type and confusion.")
    created_at: Mapped[Created]


class Prediction(Base):
    __tablename__ = "prediction"
    __table_args__ = (
        of_sample(),
        ForeignKeyConstraint(["dataset_id", "release"], ["release.dataset_id", "release.number"]),
        Index(None, "sample_id", "version_id", "dataset_id", "id"),
        Index(None, "version_id", "id"),
        Index("prediction_page", "version_id", "dataset_id", "id"),
        Index("prediction_page_by_type", "cancer_type", "version_id", "dataset_id", "id"),
        Index("prediction_page_by_status", "status", "version_id", "dataset_id", "id"),
        Index("prediction_page_by_training", "trained_on_patient", "version_id", "dataset_id", "id"),
        one_of("status", ["confident", "uncertain", "unclassifiable"]),
        CheckConstraint(
            "(status = 'unclassifiable') = (cancer_type IS NULL)", name="call_unless_unclassifiable"
        ),
        CheckConstraint(
            "(status = 'unclassifiable') = (reason IS NOT NULL)", name="reason_if_unclassifiable"
        ),
        CheckConstraint("probability BETWEEN 0 AND 1", name="probability_in_range"),
        {"comment": "One immutable call."},
    )

    id: Mapped[Id]
    version_id: Mapped[int] = mapped_column(ForeignKey("model_version.id"))
    dataset_id: Mapped[int]
    release: Mapped[int] = mapped_column(comment="The dataset's release that the sample was read from.")
    sample_id: Mapped[str]
    cancer_type: Mapped[str | None]
    probability: Mapped[float | None]
    status: Mapped[str]
    reason: Mapped[str | None]
    trained_on_patient: Mapped[bool | None] = mapped_column(comment="NULL for a model trained elsewhere.")
    probabilities: Mapped[list[float]] = mapped_column(comment="In the order of the version's classes.")
    prediction_set: Mapped[list[str]]
    warnings: Mapped[list[str]]
    evidence: Mapped[Json] = mapped_column(comment="evidence, votes, organ and prior.")
    input_hash: Mapped[bytes] = mapped_column(comment="Of all that the call rests on, so it is stored once.")
    created_at: Mapped[Created]
    other_dataset_ids: Mapped[list[int] | None] = mapped_column(
        ARRAY(Integer), comment="Those besides its own that it may rest on; NULL if none."
    )


class PredictionInput(Base):
    __tablename__ = "prediction_input"
    __table_args__ = (Index(None, "assay_id"), {"comment": "An assay that a prediction read."})

    prediction_id: Mapped[int] = mapped_column(ForeignKey("prediction.id"), primary_key=True)
    assay_id: Mapped[int] = mapped_column(ForeignKey("assay.id"), primary_key=True)
    dataset_id: Mapped[int] = mapped_column(comment="The assay's.")
