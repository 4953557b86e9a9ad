"""A release's samples, with only what it takes to choose a cohort among them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, func, or_, select

from primarysite.store.database import tuples
from primarysite.store.releases import holds_in
from primarysite.store.tables.data import ReleaseAssay, SampleFact

Placed = tuple[int, int, str | None]
"""An assay's dataset, id and panel."""


@dataclass(slots=True)
class Candidate:
    """Choosing it changes it into a snapshot's member."""

    dataset_id: int
    sample_id: str
    sample_key: str
    patient_key: str
    sample_type: str | None
    is_tumour: bool
    sex: str | None
    label: str | None
    biopsy_site: str | None
    histology: str | None
    assays: dict[str, Placed]
    """By kind."""
    tissue: str | None = None


def of_release(connection: Connection, dataset_id: int, number: int, label: str) -> list[Candidate]:
    """In the order of their ids. `label` is one of their facts, or another column of their sheets."""
    placed = select(ReleaseAssay.sample_id, ReleaseAssay.kind, ReleaseAssay.assay_id, ReleaseAssay.panel)
    assays: dict[str, dict[str, Placed]] = defaultdict(dict)
    for sample_id, kind, assay_id, panel in tuples(
        connection, placed.where(holds_in(ReleaseAssay, dataset_id, number), ReleaseAssay.is_chosen)
    ):
        assays[sample_id][kind] = (dataset_id, assay_id, panel)
    fact, said = SampleFact, SampleFact.attributes
    facts = select(
        fact.dataset_id,
        fact.sample_id,
        fact.sample_key,
        fact.patient_key,
        fact.sample_type,
        fact.is_tumour,
        fact.sex,
        getattr(fact, label).label("label")
        if label in ("cancer_type", "sample_type", "sex")
        else said[label].astext,
        *(said[name].astext for name in ("biopsy_site", "histology")),
    )
    rows = tuples(
        connection, facts.where(holds_in(fact, dataset_id, number)).order_by(fact.sample_id.collate("C"))
    )
    return [Candidate(*row, assays[row[1]]) for row in rows]  # type: ignore[call-arg]


def other_columns(connection: Connection, releases: Mapping[int, int]) -> list[str]:
    """Of the sheets of these datasets' releases."""
    is_held = or_(*(holds_in(SampleFact, *release) for release in releases.items()))
    names = select(func.jsonb_object_keys(SampleFact.attributes)).where(is_held).distinct()
    return sorted(connection.scalars(names))
