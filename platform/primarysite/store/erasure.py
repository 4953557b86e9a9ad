"""Erasing a patient: the one exception to immutability."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from primarysite.collector import collector_paused
from primarysite.errors import NotFoundError, PrimarysiteError
from primarysite.genome.barcodes import sample_and_aliquot
from primarysite.store import audit, erased, models, names, purge, unpublished
from primarysite.store.database import tuples
from primarysite.store.erased import SampleRef
from primarysite.store.tables.base import Json
from primarysite.store.tables.cohorts import Cohort, Snapshot, SnapshotSample
from primarysite.store.tables.data import Assay, Dataset, SampleFact
from primarysite.store.tables.models import Model, ModelSample, ModelVersion, Prediction
from primarysite.wording import quoted, some

Facts = dict[SampleRef, dict[str, Any]]


@dataclass(frozen=True)
class Match:
    samples: Facts
    digests: set[bytes]


def _last_facts(connection: Connection) -> Facts:
    """Of every stored sample, published or not. Earlier facts may have been a mix-up."""
    ids = (SampleFact.dataset_id, SampleFact.sample_id)
    keys = (SampleFact.sample_key, SampleFact.patient_id, SampleFact.patient_key)
    query = select(*ids, *keys, Dataset.name.label("dataset")).join(
        Dataset, Dataset.id == SampleFact.dataset_id
    )
    columns = query.selected_columns.keys()
    rows = tuples(connection, query.order_by(SampleFact.since_release))
    return unpublished.facts(connection) | {row[:2]: dict(zip(columns, row, strict=True)) for row in rows}


def _digests(facts: Facts) -> dict[SampleRef, set[bytes]]:
    return {sample: erased.digests_of(own["dataset"], sample[1], own) for sample, own in facts.items()}


def _recognised(
    connection: Connection, keys: Mapping[SampleRef, set[bytes]], digests: set[bytes]
) -> set[SampleRef]:
    return {sample for sample, own in keys.items() if not own.isdisjoint(digests)} | erased.samples_with(
        connection, digests
    )


@collector_paused()
def find(connection: Connection, name: str, dataset: str | None = None, everyone: bool = False) -> Match:
    """The samples, in every dataset, of the patient with this id or key, or with a sample of this id."""
    facts = _last_facts(connection)
    named = _named(facts, name, None if dataset is None else names.id_of(connection, Dataset, dataset))
    keys = _digests(facts)
    samples: set[SampleRef] = set()
    digests: set[bytes] = set()
    found = set(named if everyone else named[:1])
    while new := found - samples:
        samples |= new
        digests |= erased.assay_digests(connection, new).union(*(keys[sample] for sample in new))
        found = _recognised(connection, keys, digests) & facts.keys()
    if not samples >= set(named):
        places = some(sorted({facts[sample]["dataset"] for sample in named}), 10)
        raise PrimarysiteError(
            f"The datasets {places} have a {quoted(name)}, and nothing shows them all to be one person. "
            "Say which with --dataset, or pass --everywhere. Nothing was erased."
        )
    return Match({sample: facts[sample] for sample in sorted(samples)}, digests)


def _named(facts: Facts, name: str, dataset_id: int | None) -> list[SampleRef]:
    wanted = sample_and_aliquot(name.strip())[0]
    for columns in (("patient_id", "patient_key"), ("sample_id", "sample_key")):
        if named := [
            sample
            for sample, own in facts.items()
            if dataset_id in (None, sample[0]) and wanted in (own[columns[0]], own[columns[1]])
        ]:
            return named
    raise NotFoundError(f"No dataset has a patient or sample {quoted(name)}. Nothing was erased.")


def described(connection: Connection, match: Match) -> Json:
    """What erasing would remove, and which models have learnt from it."""

    def counted(table: Any) -> int:
        return connection.execute(
            select(func.count()).where(erased.is_among(table, match.samples))
        ).scalar_one()

    cohorts = (
        select(Cohort.name)
        .join(Snapshot)
        .join(SnapshotSample)
        .where(erased.is_among(SnapshotSample, match.samples))
    )
    versions = _trained_on(connection, match.samples)
    shown = ("dataset", "patient_id", "sample_id")
    return {
        "samples": [{column: own[column] for column in shown} for own in match.samples.values()],
        "assays": counted(Assay),
        "predictions": counted(Prediction),
        "cohorts": sorted(connection.scalars(cohorts.distinct())),
        "models": [version.reference for version in versions],
        "withdrawn": [version.reference for version in versions if version.holds_sample_values],
    }


def _trained_on(connection: Connection, samples: Collection[SampleRef]) -> list[Any]:
    learnt = select(ModelSample.version_id).where(
        erased.is_among(ModelSample, samples), ModelSample.part == "train"
    )
    query = select(models.REFERENCE, ModelVersion.bundle_key, ModelVersion.holds_sample_values).join(Model)
    return list(
        connection.execute(query.where(ModelVersion.id.in_(learnt)).order_by(Model.name, ModelVersion.number))
    )


def erase(connection: Connection, match: Match) -> Json:
    dataset_ids = sorted({dataset_id for dataset_id, _ in match.samples})
    # First, since a job that is publishing holds its row while it waits for its turn.
    cancelled = purge.cancel_jobs(connection, dataset_ids)
    erased.take_turn(connection, alone=True)
    result = described(connection, match)
    erased.remember(connection, match.digests)
    apply(connection)
    counts = {key: len(own) if key == "samples" else own for key, own in result.items()}
    audit.record(connection, "erase", "a patient", counts, dataset_ids)
    return result | {"cancelled_jobs": cancelled}


@collector_paused()
def apply(connection: Connection) -> int:
    """Remove every sample that is known to be an erased patient's. Returns how many there were."""
    if not (digests := erased.all_digests(connection)):
        return 0
    facts = _last_facts(connection)
    samples = _recognised(connection, _digests(facts), digests)
    holding = [version for version in _trained_on(connection, samples) if version.holds_sample_values]
    erased.remember(connection, {bytes.fromhex(version.bundle_key) for version in holding})
    if samples:
        known = [facts[sample] for sample in samples if sample in facts]
        purge.samples(connection, samples, {own["patient_key"] for own in known})
        purge.traces(connection, known)
    return len(samples)


def keep_out(connection: Connection, dataset_id: int, facts: Mapping[str, Mapping[str, Any]]) -> set[str]:
    """Of the samples that are about to be published, those of erased patients. Their assays are removed."""
    erased.take_turn(connection, alone=False)
    if not (digests := erased.all_digests(connection)):
        return set()
    dataset = connection.execute(select(Dataset.name).where(Dataset.id == dataset_id)).scalar_one()
    copied = {
        name for own, name in erased.samples_with(connection, digests) if own == dataset_id and name in facts
    }
    patients = {
        facts[name]["patient_key"] for name in copied | erased.erased_among(connection, dataset, facts)
    }
    gone = {(dataset_id, name) for name, own in facts.items() if own["patient_key"] in patients}
    # A slip in a sheet must not destroy another patient's data.
    if stored := set(
        connection.scalars(select(SampleFact.sample_id).where(erased.is_among(SampleFact, gone)))
    ):
        raise PrimarysiteError(
            f"The input gives stored samples ({some(sorted(stored))}) to a patient who was erased. "
            "Correct it, or `primarysite erase` them too."
        )
    if gone:
        purge.samples(connection, gone, ())
    return {name for _, name in gone}
