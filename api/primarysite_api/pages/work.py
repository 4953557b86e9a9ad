"""Jobs and sources. Both pages keep themselves up to date."""

from fastapi import Response

from primarysite.store import browse
from primarysite_api.pages.page import Opener
from primarysite_api.pages.shell import new_router
from primarysite_api.pages.tables import Column, Table

router = new_router()

_JOBS = (
    Column("id", "Job"),
    Column("kind", "Kind"),
    Column("state", "State", "status"),
    Column("subject", "Of"),
    Column("error", "Progress or error", "progress"),
    Column("attempts", "Attempts", "number"),
    Column("submitted_by", "By"),
    Column("created_at", "Submitted", "time"),
    Column("finished_at", "Took", "took"),
)
_SOURCES = (
    Column("source", "Source"),
    Column("type", "Type"),
    Column("release", "Release", "number", "/datasets/{source}/{release}"),
    Column("last_sync_at", "Last sync", "time"),
    Column("last_state", "State", "status"),
    Column("next_sync_at", "Next sync", "time"),
    Column("last_error", "Needs attention", "attention"),
)
_EVENTS = (
    Column("created_at", "When", "time"),
    Column("kind", "Event", "words"),
    Column("subject", "Of"),
    Column("message", "What happened", "long"),
)


@router.get("/jobs")
def jobs(opened: Opener) -> Response:
    with opened() as page:
        return page.show("jobs.html", jobs=Table(_JOBS, browse.JOBS, page.filters("state")))


@router.get("/sources")
def sources(opened: Opener) -> Response:
    with opened() as page:
        return page.show(
            "sources.html",
            sources=Table(_SOURCES, browse.SOURCES),
            events=Table(_EVENTS, browse.EVENTS, per_page=20),
        )
