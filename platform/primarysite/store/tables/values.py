"""The bulk tables. They have no foreign keys, which slow COPY many times over.

Fixed-width columns come first, so that rows need no padding.
"""

from sqlalchemy import CheckConstraint, Column, Double, Index, Integer, Table, Text

from primarysite.store.tables.base import Base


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
    Index(None, "assay_id"),
    Index(None, "gene"),
    comment="Somatic calls.",
)

segment = Table(
    "segment",
    Base.metadata,
    *_located(),
    Column("log2_ratio", Double, nullable=False, comment="Double, so 0.3 is not above a threshold of 0.3."),
    Column("probes", Integer),
    Column("chrom", Text, nullable=False),
    Index(None, "assay_id"),
    comment="Copy-number segments.",
)
