"""Who may read what."""

from datetime import datetime

from sqlalchemy import CheckConstraint, ForeignKey, Index, text, true
from sqlalchemy.orm import Mapped, mapped_column

from primarysite.store.tables.base import Base, Created, Id, one_of

ROLES = ("read", "submit", "admin")
"""Each may do all that those before it may."""


class Installation(Base):
    __tablename__ = "installation"
    __table_args__ = (
        CheckConstraint("is_only_row", name="one_row"),
        {"comment": "This database's own roles. Roles belong to the server, which others may share."},
    )

    is_only_row: Mapped[bool] = mapped_column(primary_key=True, server_default=true())
    name: Mapped[str] = mapped_column(comment="Begins its roles' names, and its keys in Redis.")
    gene_reference: Mapped[str | None] = mapped_column(comment="The version that the gene table holds.")
    console_password: Mapped[str] = mapped_column(
        comment="Of the analyst's login that `primarysite sql` uses."
    )


class DatasetGrant(Base):
    __tablename__ = "dataset_grant"
    __table_args__ = ({"comment": "Lets a principal see a restricted dataset."},)

    dataset_id: Mapped[int] = mapped_column(ForeignKey("dataset.id"), primary_key=True)
    principal: Mapped[str] = mapped_column(
        primary_key=True, comment="A login's name, token:ID or oidc:SUBJECT."
    )


class Token(Base):
    __tablename__ = "token"
    __table_args__ = (
        Index("token_live_name", "name", unique=True, postgresql_where=text("revoked_at IS NULL")),
        one_of("role", ROLES),
        {"comment": "A bearer token of the API."},
    )

    id: Mapped[Id]
    name: Mapped[str]
    secret_hash: Mapped[bytes] = mapped_column(
        unique=True, comment="SHA-256. The token itself is never stored."
    )
    created_at: Mapped[Created]
    revoked_at: Mapped[datetime | None]
    role: Mapped[str] = mapped_column(server_default="read")
    expires_at: Mapped[datetime | None]


class Analyst(Base):
    __tablename__ = "analyst"
    __table_args__ = (
        {"comment": "A login that reads schema analytics. A restore makes it again from this row."},
    )

    name: Mapped[str] = mapped_column(primary_key=True)
    login: Mapped[str] = mapped_column(unique=True)
    verifier: Mapped[str] = mapped_column(comment="SCRAM-SHA-256. The password itself is never stored.")
    connections: Mapped[int]
    timeout_seconds: Mapped[int]
    created_at: Mapped[Created]
