"""Datasets, their releases, and what each release changed."""

from fastapi import Response

from primarysite.store import browse
from primarysite.wording import quoted
from primarysite_api.pages.page import Opener
from primarysite_api.pages.shell import new_router
from primarysite_api.pages.tables import SAMPLE_LINK, Column, Table
from primarysite_api.schemas import Number, Text

router = new_router()

_DATASETS = (
    Column("dataset", "Dataset", link="/datasets/{dataset}"),
    Column("samples", "Samples", "number", "/samples?dataset={dataset}"),
    Column("types", "Types", "number"),
    Column("kinds", "Measured", "kinds"),
    Column("release", "Release", "number"),
    Column("created_at", "Published", "time"),
)
_RELEASES = (
    Column("release", "Release", "release", "/datasets/{dataset}/{release}"),
    Column("created_at", "Published", "time"),
    Column("changes", "Changes", "changes"),
)
_DIFFERENCES = (
    Column("change", "Change", "words"),
    Column("sample_id", "Sample", link=SAMPLE_LINK),
    Column("kind", "Kind", "kind"),
    Column("before", "Before", "short"),
    Column("after", "After", "short"),
)


@router.get("/datasets")
def datasets(opened: Opener) -> Response:
    with opened() as page:
        return page.show("datasets.html", datasets=Table(_DATASETS, browse.DATASETS))


@router.get("/datasets/{name}")
def dataset(opened: Opener, name: Text) -> Response:
    with opened() as page:
        return page.show(
            "dataset.html",
            current=page.first(f"dataset {quoted(name)}", browse.RELEASES, dataset=name),
            types=page.counts(browse.SAMPLES, "cancer_type", dataset=name),
            kinds=page.counts(browse.ASSAYS, "kind", dataset=name),
            releases=Table(_RELEASES, browse.RELEASES, {"dataset": name}, per_page=20),
        )


@router.get("/datasets/{name}/{number}")
def release(opened: Opener, name: Text, number: Number) -> Response:
    own = {"dataset": name, "release": number}
    with opened() as page:
        return page.show(
            "release.html",
            release=page.first(f"release {number} of {quoted(name)}", browse.RELEASES, **own),
            changes=sorted(page.counts(browse.DIFFERENCES, "change", **own)),
            differences=Table(_DIFFERENCES, browse.DIFFERENCES, own | page.filters("change")),
        )
