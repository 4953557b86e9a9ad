"""The bulk tables. They have no foreign keys, which slow COPY many times over.

Fixed-width columns come first, so that rows need no padding.
"""

from sqlalchemy import CheckConstraint, Column, Double, Index, Integer, LargeBinary, SmallInteger, Table, Text
from sqlalchemy.orm import Mapped, mapped_column

from primarysite.store.tables.base import Base, Id

TILE = 2030
"""The values that fill a page of 8 kB. Stored tiles fix this number."""


def _located() -> list[Column[int] | CheckConstraint]:
    return [
        Column("dataset_id", Integer, nullable=False, comment="For row-level security."),
        Column("assay_id", Integer, nullable=False),
        Column("start_pos", Integer, nullable=False, comment="1-based and closed, on the assay's build."),
        Column("end_pos", Integer, nullable=False),
        CheckConstraint("start_pos > 0 AND end_pos >= start_pos", name="positions_in_order"),
    ]


mutation = Table(
    "mutation",
    Base.metadata,
    *_located(),
    Column("vaf", Double, comment="The fraction of the tumour's reads that carry the variant."),
    Column("depth", Integer),
    Column("chrom", Text, nullable=False),
    Column("ref", Text, comment="As in a MAF: '-' for an insertion."),
    Column("alt", Text),
    Column("variant_type", Text),
    Column("variant_class", Text),
    Column("gene", Text(collation="C"), comment="The current symbol, where one gene fits."),
    Column("protein_change", Text),
    Column("context", Text, comment="The reference bases around it, where the file gives them."),
    # An index that began with the gene would take every insert on another page, and halve the speed of COPY.
    Index(None, "assay_id", "gene"),
    comment="Somatic calls.",
)

segment = Table(
    "segment",
    Base.metadata,
    *_located(),
    Column("log2_ratio", Double, nullable=False, comment="Double, so 0.3 is not above a threshold of 0.3."),
    Column("probes", Integer),
    Column("chrom", Text, nullable=False),
    Index(None, "assay_id", "chrom"),
    comment="Copy-number segments.",
)


class Layout(Base):
    __tablename__ = "layout"
    __table_args__ = ({"comment": "A sorted list of features, along which the tiles of matrix assays run."},)

    id: Mapped[Id]
    digest: Mapped[bytes] = mapped_column(unique=True, comment="SHA-256 of the names, one a line.")
    size: Mapped[int]
    features: Mapped[bytes] = mapped_column(comment="The same text, compressed with zstd.")


layout_feature = Table(
    "layout_feature",
    Base.metadata,
    Column("layout_id", Integer, primary_key=True),
    Column("block", SmallInteger, nullable=False),
    Column("place", SmallInteger, nullable=False, comment="Its first byte in the tile."),
    Column("feature", Text(collation="C"), primary_key=True),
    comment="Where a layout keeps each feature.",
)

tile = Table(
    "tile",
    Base.metadata,
    Column("assay_id", Integer, primary_key=True),
    Column("block", Integer, primary_key=True),
    Column(
        "cells", LargeBinary, nullable=False, comment="Little-endian float32; missing is NaN. See real_at()."
    ),
    comment="The values of matrix assays. Views reach a tile only through an assay that the reader may see.",
)
