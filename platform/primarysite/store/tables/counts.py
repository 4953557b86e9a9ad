"""Counts that would take too long to make in each query. All can be made again from other tables."""

from sqlalchemy import Integer, Text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from primarysite.store.tables.base import Base, Id


class SnapshotCount(Base):
    __tablename__ = "snapshot_count"
    __table_args__ = ({"comment": "How many members of a snapshot are alike. Triggers keep it true."},)

    id: Mapped[Id]
    snapshot_id: Mapped[int] = mapped_column(index=True)
    dataset_id: Mapped[int]
    label: Mapped[str]
    sample_type: Mapped[str | None]
    sex: Mapped[str | None]
    kinds: Mapped[list[str]]
    samples: Mapped[int]


class Tally(Base):
    __tablename__ = "tally"
    __table_args__ = ({"comment": "The release of each dataset whose mutations tally_gene has counted."},)

    dataset_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    release: Mapped[int]


class TallyGene(Base):
    __tablename__ = "tally_gene"
    __table_args__ = (
        {"comment": "A gene's rows of mutation_frequency, which counts for itself until they are here."},
    )

    gene: Mapped[str] = mapped_column(Text(collation="C"), primary_key=True)
    dataset_id: Mapped[int] = mapped_column(primary_key=True)
    cancer_types: Mapped[list[str]]
    mutated: Mapped[list[int]] = mapped_column(ARRAY(Integer))
    profiled: Mapped[list[int]] = mapped_column(ARRAY(Integer))


class TallyAssay(Base):
    __tablename__ = "tally_assay"
    __table_args__ = ({"comment": "A row of mutation_burden, which counts for itself until it is here."},)

    assay_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    dataset_id: Mapped[int]
    nonsynonymous: Mapped[int | None]
