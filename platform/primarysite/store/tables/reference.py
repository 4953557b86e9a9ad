"""Reference tables, which are about no patient."""

from sqlalchemy import Index, Text
from sqlalchemy.orm import Mapped, mapped_column

from primarysite.store.tables.base import Base


class PanelGene(Base):
    __tablename__ = "panel_gene"
    __table_args__ = (Index(None, "gene"), {"comment": "The genes that a targeted panel sequences."})

    panel: Mapped[str] = mapped_column(primary_key=True)
    gene: Mapped[str] = mapped_column(Text(collation="C"), primary_key=True)


class Gene(Base):
    __tablename__ = "gene"
    __table_args__ = ({"comment": "A copy of the package's gene reference."},)

    symbol: Mapped[str] = mapped_column(Text(collation="C"), primary_key=True)
    entrez_id: Mapped[int | None]
    ensembl_ids: Mapped[list[str]]
    biotype: Mapped[str]
    previous_symbols: Mapped[list[str]]
    aliases: Mapped[list[str]]
    chrom: Mapped[str | None]
    hg19_start: Mapped[int | None]
    hg19_end: Mapped[int | None]
    hg38_start: Mapped[int | None]
    hg38_end: Mapped[int | None]


class Probe(Base):
    __tablename__ = "probe"
    __table_args__ = (
        Index(None, "gene"),
        {"comment": "Methylation probes, from the manifests that were added."},
    )

    probe_id: Mapped[str] = mapped_column(Text(collation="C"), primary_key=True)
    chrom: Mapped[str | None]
    hg19_pos: Mapped[int | None]
    hg38_pos: Mapped[int | None]
    gene: Mapped[str | None] = mapped_column(Text(collation="C"))
    genes: Mapped[list[str] | None]
    region: Mapped[str | None]
    island_relation: Mapped[str | None]


class GeneSet(Base):
    __tablename__ = "gene_set"
    __table_args__ = ({"comment": "Pathways and other sets of genes. A collection is one GMT file."},)

    collection: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    description: Mapped[str | None]
    genes: Mapped[list[str]]
