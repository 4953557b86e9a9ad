"""Samples, and one sample's page."""

from fastapi import Response

from primarysite.store import browse
from primarysite.wording import quoted
from primarysite_api.pages.page import Opener
from primarysite_api.pages.predictions import CALL, MADE_BY
from primarysite_api.pages.shell import new_router
from primarysite_api.pages.tables import SAMPLE_LINK, Column, Table
from primarysite_api.schemas import Text

router = new_router()

_SAMPLES = (
    Column("sample_id", "Sample", link=SAMPLE_LINK),
    Column("cancer_type", "Recorded diagnosis", "type"),
    Column("dataset", "Dataset", link="/datasets/{dataset}"),
    Column("patient_id", "Patient"),
    Column("sample_type", "Sample type"),
    Column("sex", "Sex"),
    Column("age", "Age", "number"),
)
_ASSAYS = (
    Column("kind", "Kind", "kind"),
    Column("size", "Values", "number"),
    Column("build", "Build"),
    Column("unit", "Unit"),
    Column("panel", "Panel"),
    Column("aliquot", "Aliquot"),
    Column("source_file", "File", "long"),
)
_MUTATIONS = (
    Column("gene", "Gene"),
    Column("protein_change", "Protein change"),
    Column("variant_class", "Class", "words"),
    Column("chrom", "Chromosome"),
    Column("start_pos", "Position", "number"),
    Column("ref", "Reference", "short"),
    Column("alt", "Variant", "short"),
    Column("vaf", "Allele fraction", "decimal"),
)


@router.get("/samples")
def samples(opened: Opener) -> Response:
    with opened() as page:
        return page.show(
            "samples.html",
            samples=Table(_SAMPLES, browse.SAMPLES, page.filters("dataset", "cancer_type", "sex")),
            datasets=[own["dataset"] for own in page.rows(browse.RELEASES, is_current=True)],
        )


@router.get("/sample")
def sample(opened: Opener, dataset: Text, id: Text) -> Response:
    """An id may hold a slash or be `..`, so it is no part of the path."""
    own = {"dataset": dataset, "sample_id": id}
    with opened() as page:
        return page.show(
            "sample.html",
            sample=page.first(f"sample {quoted(id)} in {quoted(dataset)}", browse.SAMPLES, **own),
            predictions=Table((*CALL, *MADE_BY), browse.PREDICTIONS, own),
            assays=Table(_ASSAYS, browse.ASSAYS, own),
            mutations=Table(_MUTATIONS, browse.MUTATIONS, own, per_page=20),
        )
