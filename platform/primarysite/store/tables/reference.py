"""Reference tables, which are about no patient."""

from sqlalchemy import Index, Text
from sqlalchemy.orm import Mapped, mapped_column

from primarysite.store.tables.base import Base


class PanelGene(Base):
    __tablename__ = "panel_gene"
    __table_args__ = (Index(None, "gene"), {"comment": "The genes that a targeted panel sequences."})

    panel: Mapped[str] = mapped_column(primary_key=True)
    gene: Mapped[str] = mapped_column(Text(collation="C"), primary_key=True)
