"""Samples that are stored though no release has them, as when a sync is held or releases were pruned."""

from collections import defaultdict
from typing import Any

from sqlalchemy import Connection, exists, select

from primarysite.genome.facts import Namespace, Stated, facts_of
from primarysite.store.erased import SampleRef
from primarysite.store.releases import namespace_of
from primarysite.store.tables.data import Dataset, Release, Sample, SampleFact
from primarysite.store.tables.sources import Source, SourceItem


def facts(connection: Connection) -> dict[SampleRef, dict[str, Any]]:
    """Of those, and of all that syncs remember: what publishing them would say."""
    has_facts = exists().where(
        SampleFact.dataset_id == Sample.dataset_id, SampleFact.sample_id == Sample.sample_id
    )
    bare = connection.execute(select(Sample.dataset_id, Sample.sample_id).where(~has_facts))
    stated: dict[SampleRef, Stated] = defaultdict(dict, {(row[0], row[1]): {} for row in bare})
    for dataset_id, samples in connection.execute(select(SourceItem.dataset_id, SourceItem.samples)):
        for name, cells in samples.items():
            stated[dataset_id, name] |= cells
    datasets = _datasets(connection)
    return {
        (dataset_id, name): vars(facts_of(name, cells, datasets[dataset_id][1]))
        | {"dataset_id": dataset_id, "sample_id": name, "dataset": datasets[dataset_id][0]}
        for (dataset_id, name), cells in stated.items()
    }


def _datasets(connection: Connection) -> dict[int, tuple[str, Namespace]]:
    releases = select(Release.dataset_id, Release.namespace, Release.patient_pattern).order_by(Release.number)
    ids = {row[0]: (row[1], row[2]) for row in connection.execute(releases)}
    for dataset_id, settings in connection.execute(select(Source.dataset_id, Source.settings)):
        ids[dataset_id] = settings.get("namespace"), settings.get("patient_pattern")
    return {
        dataset_id: (name, namespace_of(name, *ids.get(dataset_id, (None, None))))
        for dataset_id, name in connection.execute(select(Dataset.id, Dataset.name))
    }
