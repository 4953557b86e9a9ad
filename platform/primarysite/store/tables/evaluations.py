"""Analyses of model versions, and comparisons of recipes. Neither names a sample or a patient."""

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from primarysite.store.tables.base import Base, Created, Id, Json


class Analysis(Base):
    __tablename__ = "analysis"
    __table_args__ = (
        Index(None, "version_id", "name", "id"),
        {"comment": "A named table about a version. The views show the last of each name."},
    )

    id: Mapped[Id]
    version_id: Mapped[int] = mapped_column(ForeignKey("model_version.id"))
    name: Mapped[str]
    snapshot_id: Mapped[int | None] = mapped_column(ForeignKey("snapshot.id"))
    content: Mapped[Json] = mapped_column(comment="columns, in order, and rows, each an object.")
    created_at: Mapped[Created]


class Comparison(Base):
    __tablename__ = "comparison"
    __table_args__ = ({"comment": "Recipes scored on the same splits of one snapshot."},)

    id: Mapped[Id]
    snapshot_id: Mapped[int] = mapped_column(ForeignKey("snapshot.id"))
    plan: Mapped[Json] = mapped_column(comment="inputs, seed, folds, repeats and hold_out.")
    results: Mapped[Json] = mapped_column(comment="entrants with their scores, tests, and left_out.")
    created_at: Mapped[Created]
