"""The audit log. Triggers record what changes rows; `record` is for the rest, such as an export."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, func, literal, select

from primarysite.store.database import tuples
from primarysite.store.tables.audit import Audit

_SHOWN = ("id", "created_at", "actor", "action", "subject", "details")


def record(
    connection: Connection,
    action: str,
    subject: str,
    details: Mapping[str, Any] | None = None,
    dataset_ids: Sequence[int] = (),
) -> None:
    """The log cannot be changed, so give it no secret and no id of a patient or sample."""
    typed = (
        literal(dict(details or {}), Audit.details.type),
        literal(list(dataset_ids), Audit.dataset_ids.type),
    )
    connection.execute(select(func.store.record(action, subject, *typed)))


def entries(
    connection: Connection,
    actor: str | None = None,
    action: str | None = None,
    since: datetime | None = None,
    before_id: int | None = None,
    limit: int | None = None,
) -> list[dict[str, Any]]:
    """Newest first."""
    query = select(*(getattr(Audit, name) for name in _SHOWN))
    query = query.where(
        Audit.dataset_ids.contained_by(select(func.store.visible_datasets()).scalar_subquery())
    )
    query = query.where(Audit.actor == actor) if actor else query
    query = query.where(Audit.action == action) if action else query
    query = query.where(Audit.created_at >= since) if since else query
    query = query.where(Audit.id < before_id) if before_id else query
    rows = tuples(connection, query.order_by(Audit.id.desc()).limit(limit))
    return [dict(zip(_SHOWN, row, strict=True)) for row in rows]
