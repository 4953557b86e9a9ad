"""Classify stored samples, and keep the calls."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Connection

from primarysite.jobs.context import Context, Publish
from primarysite.jobs.featurize import features_of
from primarysite.measurements import Sample
from primarysite.models.bundle import Bundle
from primarysite.models.classify import calls_for
from primarysite.recipes.contract import Call
from primarysite.store import cohorts, models, predictions, samples
from primarysite.store.database import AnyRow, transaction
from primarysite.store.tables.base import Json


def run(job: Context) -> Publish:
    with transaction(job.engine) as connection:
        version = models.version_named(connection, job.parameters["model"])
        if "cohort" in job.parameters:
            members, releases = _of_cohort(connection, job.parameters["cohort"])
        else:
            dataset_id, number = samples.current_release(connection, job.parameters["dataset"])
            members = samples.of_release(connection, dataset_id, number)
            if job.parameters.get("only_new"):
                settled = predictions.up_to_date(connection, version.id, dataset_id)
                members = [sample for sample in members if sample.sample_id not in settled]
            releases = [number] * len(members)
    calls = calls_of(job, version, members) if members else []

    def publish(connection: Connection) -> Json:
        return {
            **job.parameters,
            "model": version.name,
            "version": version.number,
            "samples": len(members),
            "new_predictions": predictions.add(
                connection, version, releases, members, calls, job.parameters["prior"]
            ),
            "status": dict(Counter(call.status for call in calls)),
            "cancer_type": dict(
                Counter(call.cancer_type for call in calls if call.cancer_type).most_common()
            ),
            "reasons": dict(Counter(call.reason for call in calls if call.reason).most_common(10)),
        }

    return publish


def _of_cohort(connection: Connection, cohort: str) -> tuple[list[Sample], list[int]]:
    """The members, and the release that each one's call is for: the current one, if its assays still are."""
    snapshot = cohorts.snapshot_named(connection, cohort)
    then = cohorts.releases_of(connection, snapshot)
    now = dict(samples.current_release(connection, name) for name in snapshot.releases)
    current = [sample for release in now.items() for sample in samples.of_release(connection, *release)]
    chosen = {(assay.id, assay.panel) for sample in current for assay in sample.assays.values()}
    members = samples.of_snapshot(connection, snapshot.id)
    is_current = [all((assay.id, assay.panel) in chosen for assay in own.assays.values()) for own in members]
    return members, [
        (now if fresh else then)[own.dataset_id or 0] for own, fresh in zip(members, is_current, strict=True)
    ]


def calls_of(job: Context, version: AnyRow, members: Sequence[Sample]) -> list[Call]:
    with transaction(job.engine) as connection:
        bundle = Bundle.from_bytes(models.bundle_bytes(connection, version), version.reference)
    features, _ = features_of(job, version.recipe, members, version.parameters)
    job.progress("classifying", 0)
    return calls_for(bundle, members, features, job.parameters.get("prior"))
