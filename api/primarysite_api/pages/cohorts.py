"""Cohorts, and what each is made of."""

from collections import Counter

from fastapi import Response

from primarysite.errors import NotFoundError
from primarysite.store import browse
from primarysite.store.listings import FACETS
from primarysite.store.names import split_number
from primarysite.wording import quoted
from primarysite_api.pages.page import Opener
from primarysite_api.pages.shell import new_router
from primarysite_api.pages.tables import SAMPLE_LINK, Column, Table
from primarysite_api.schemas import Text

router = new_router()

_COHORTS = (
    Column("cohort", "Cohort", link="/cohorts/{cohort}"),
    Column("samples", "Samples", "number"),
    Column("types", "Types", "number"),
    Column("releases", "From", "releases"),
    Column("snapshot", "Snapshot", "number"),
    Column("created_at", "Frozen", "time"),
)
_MEMBERS = (
    Column("sample_id", "Sample", link=SAMPLE_LINK),
    Column("dataset", "Dataset"),
    Column("cancer_type", "Label", "type"),
    Column("sample_type", "Sample type"),
    Column("sex", "Sex"),
    Column("kinds", "Measured", "kinds"),
)


@router.get("/cohorts")
def cohorts(opened: Opener) -> Response:
    with opened() as page:
        return page.show("cohorts.html", cohorts=Table(_COHORTS, browse.COHORTS))


@router.get("/cohorts/{reference}")
def cohort(opened: Opener, reference: Text) -> Response:
    name, number = split_number(reference)
    with opened() as page:
        latest = page.first(f"cohort {quoted(name)}", browse.COHORTS, cohort=name)
        snapshot = latest["snapshot"] if number is None else number
        own = {"cohort": name, "snapshot": snapshot}
        if not 1 <= snapshot <= latest["snapshot"]:
            raise NotFoundError(f"The cohort {name} has no snapshot {number}.")
        filters = page.filters(*FACETS)
        facets: dict[str, Counter[str]] = {facet: Counter() for facet in FACETS}
        for *values, samples in page.counts(browse.MEMBERS, *FACETS, **own, **filters):
            for facet, value in zip(FACETS, values, strict=True):
                facets[facet][value] += samples
        return page.show(
            "cohort.html",
            latest=latest,
            snapshot=snapshot,
            filters=filters,
            facets=facets,
            members=Table(_MEMBERS, browse.MEMBERS, own | filters, per_page=25),
        )
