"""Stored predictions, and their reports."""

from fastapi import Response
from fastapi.responses import HTMLResponse

from primarysite.store import browse
from primarysite_api.access import Visitor
from primarysite_api.pages.page import Opener
from primarysite_api.pages.shell import new_router
from primarysite_api.pages.tables import SAMPLE_LINK, Column, Table
from primarysite_api.schemas import Number

router = new_router()

CALL = (
    Column("cancer_type", "Call", "call"),
    Column("probability", "Probability", "probability"),
    Column("status", "Status", "status"),
)
MADE_BY = (
    Column("model", "Model", "version", "/models/{model}@{version}"),
    Column("trained_on_patient", "Trained on it", "flag"),
    Column("id", "Report", "report", "/predictions/{id}"),
)
_COLUMNS = (
    Column("sample_id", "Sample", link=SAMPLE_LINK),
    Column("recorded_type", "Recorded", "code"),
    *CALL,
    Column("dataset", "Dataset"),
    *MADE_BY,
)


@router.get("/predictions")
def predictions(opened: Opener) -> Response:
    return _listed(opened, disagrees=None)


@router.get("/disagreements")
def disagreements(opened: Opener) -> Response:
    return _listed(opened, disagrees=True)


def _listed(opened: Opener, disagrees: bool | None) -> Response:
    with opened() as page:
        filters = page.filters("dataset", "model", "cancer_type", "status")
        others = {"is_promoted": None if filters["model"] else True, "disagrees": disagrees}
        versions = page.rows(browse.VERSIONS)
        return page.show(
            "predictions.html",
            predictions=Table(_COLUMNS, browse.PREDICTIONS, filters | others),
            disagrees=disagrees,
            datasets=[own["dataset"] for own in page.rows(browse.RELEASES, is_current=True)],
            versions=[f"{own['model']}@{own['version']}" for own in versions],
            types=sorted({name for own in versions for name in own["classes"]}),
        )


@router.get("/predictions/{prediction_id}")
def report(caller: Visitor, prediction_id: Number) -> Response:
    from primarysite.jobs.stored_reports import report_of

    return HTMLResponse(report_of(caller.engine, prediction_id))
