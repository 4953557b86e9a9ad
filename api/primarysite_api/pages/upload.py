"""Files in, reports out. Nothing is stored."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Query, Request, Response

from primarysite.errors import PrimarysiteError
from primarysite.measurements import Kind
from primarysite.reports.html import probability
from primarysite.reports.names import type_name
from primarysite.store import browse, reference
from primarysite_api.access import Visitor
from primarysite_api.classify import LARGEST_UPLOAD, Chosen, classified
from primarysite_api.pages.page import Opener
from primarysite_api.pages.shell import new_router
from primarysite_api.schemas import ClassifyOptions

if TYPE_CHECKING:
    from primarysite.formats.intake import Intake

router = new_router()

MOST_TUMOURS = 100


@router.get("/")
def form(opened: Opener) -> Response:
    with opened() as page:
        return page.show(
            "upload.html",
            models=[model for model, _ in sorted(page.counts(browse.VERSIONS, "model"))],
            panels=sorted(reference.panels(page.connection)),
            kinds=list(Kind),
            largest=LARGEST_UPLOAD,
            most=MOST_TUMOURS,
        )


@router.post("/classify")
async def classify(request: Request, caller: Visitor, query: Annotated[ClassifyOptions, Query()]) -> Any:
    return await classified(request, caller, query, _reports)


def _reports(chosen: Chosen, intake: "Intake", prior: Mapping[str, float]) -> dict[str, Any]:
    from primarysite.reports.files import cases_of
    from primarysite.reports.tumour import rendered

    if len(intake.samples) > MOST_TUMOURS:
        raise PrimarysiteError(
            f"The files hold {len(intake.samples):,} samples, and this page takes {MOST_TUMOURS}. "
            "`primarysite classify PATH --report DIR` takes any number."
        )
    cases = cases_of(chosen.bundle, intake, prior)
    cases = cases if chosen.shows_scores else [case.without_scores() for case in cases]
    read = intake.report()
    return {
        "reports": [
            {"title": f"{case.sample.sample_id}: {_summary(case.call)}", "file": case.file_name, "html": html}
            for case, html in zip(cases, rendered(cases, intake), strict=True)
        ],
        "notes": [
            *(f"{name}: {' '.join(notes)}" for name, notes in read["notes"].items()),
            *(f"{name} was not read, as {reason}." for name, reason in read["not_read"].items()),
            *read["warnings"],
        ],
    }


def _summary(call: Mapping[str, Any]) -> str:
    if (called := call["cancer_type"]) is None:
        return "no call"
    return f"{type_name(called)}, {probability(call['probabilities'][called])}, {call['status']}"
