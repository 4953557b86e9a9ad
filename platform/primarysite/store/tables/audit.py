"""Who did what, who was erased, and which backups were made."""

from datetime import datetime

from sqlalchemy import BigInteger, Integer, func
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from primarysite.store.tables.base import Base, Created, Id, Json


class Audit(Base):
    __tablename__ = "audit"
    __table_args__ = ({"comment": "An append-only log, mostly written by triggers. It names no patient."},)

    id: Mapped[Id]
    created_at: Mapped[datetime] = mapped_column(server_default=func.clock_timestamp())
    actor: Mapped[str] = mapped_column(comment="An account's or login's name, token:NAME or oidc:SUBJECT.")
    action: Mapped[str]
    subject: Mapped[str]
    details: Mapped[Json]
    dataset_ids: Mapped[list[int]] = mapped_column(ARRAY(Integer))


class Erased(Base):
    __tablename__ = "erased"
    __table_args__ = (
        {"comment": "What recognises an erased patient, should a file or a backup bring them back."},
    )

    digest: Mapped[bytes] = mapped_column(
        primary_key=True,
        comment="SHA-256 of a patient's key, a sample's key, an assay or a withdrawn bundle.",
    )
    created_at: Mapped[Created]


class Backup(Base):
    __tablename__ = "backup"
    __table_args__ = ({"comment": "A backup that was written whole."},)

    id: Mapped[Id]
    path: Mapped[str]
    bytes: Mapped[int] = mapped_column(BigInteger)
    created_at: Mapped[Created] = mapped_column(comment="The moment whose rows it holds.")
