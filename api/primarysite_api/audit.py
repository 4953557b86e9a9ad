"""GET /v1/audit."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from primarysite.store import audit
from primarysite_api import schemas
from primarysite_api.access import Admin

router = APIRouter(prefix="/v1", responses=schemas.faults(401, 403, 503))


class AuditFilter(BaseModel):
    model_config = ConfigDict(extra="forbid")

    limit: int = Field(default=100, ge=1, le=10_000)
    cursor: schemas.Number | None = Field(default=None, description="`next_cursor` of the page before.")
    actor: schemas.Text | None = None
    action: schemas.Text | None = None
    since: AwareDatetime | None = None


class Entry(BaseModel):
    id: int
    created_at: datetime
    actor: str
    action: str
    subject: str
    details: dict[str, Any]


@router.get("/audit", response_model=schemas.Page[Entry])
def entries(admin: Admin, query: Annotated[AuditFilter, Query()]) -> Any:
    """Who did what, newest first. Needs the role admin."""
    with admin() as connection:
        rows = audit.entries(
            connection, query.actor, query.action, query.since, query.cursor, query.limit + 1
        )
    has_more = len(rows) > query.limit
    return {"items": rows[: query.limit], "next_cursor": str(rows[-2]["id"]) if has_more else None}
