"""Classify stored samples, and keep the calls."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from sqlalchemy import Connection

from primarysite.collector import collector_paused
from primarysite.jobs.context import Context, Publish
from primarysite.jobs.featurize import features_of
from primarysite.measurements import Sample
from primarysite.models.bundle import Bundle
from primarysite.models.classify import calls_for
from primarysite.recipes.contract import Call
from primarysite.store import blobs, cohorts, models, predictions, samples
from primarysite.store.database import AnyRow, transaction
from primarysite.store.predictions import Subject
from primarysite.store.tables.base import Json


def run(job: Context) -> Publish:
    """A sample whose last call rests on the same input is not classified again."""
    prior = job.parameters["prior"]
    with transaction(job.engine) as connection, collector_paused():
        version = models.version_named(connection, job.parameters["model"])
        if "cohort" in job.parameters:
            subjects = _of_cohort(connection, job.parameters["cohort"])
        else:
            subjects = _of_dataset(connection, version, job.parameters)
        requests = predictions.requests_for(connection, version, subjects, prior)
        answers = predictions.answers(connection, version, requests)
        blobs.require_bundle(connection, version.bundle_key)
    open_requests = [request for request, answer in zip(requests, answers, strict=True) if not answer]
    calls = calls_of(job, version, [own.sample for own in open_requests]) if open_requests else []
    everyone: list[Any] = [*filter(None, answers), *calls]

    def publish(connection: Connection) -> Json:
        return {
            **job.parameters,
            "model": version.name,
            "version": version.number,
            "samples": len(subjects),
            "new_predictions": predictions.add(connection, version, open_requests, calls, prior),
            "status": dict(Counter(own.status for own in everyone)),
            "cancer_type": dict(
                Counter(own.cancer_type for own in everyone if own.cancer_type).most_common()
            ),
            "reasons": dict(Counter(own.reason for own in everyone if own.reason).most_common(10)),
        }

    return publish


def _of_dataset(connection: Connection, version: AnyRow, given: Json) -> list[Subject]:
    dataset_id, number = samples.current_release(connection, given["dataset"])
    members = samples.of_release(connection, dataset_id, number)
    if given.get("only_new"):
        settled = predictions.up_to_date(connection, version.id, dataset_id)
        members = [sample for sample in members if sample.sample_id not in settled]
    return [Subject(sample, number) for sample in members]


def _of_cohort(connection: Connection, cohort: str) -> list[Subject]:
    """A member's call is for the current release, if its assays still are."""
    snapshot = cohorts.snapshot_named(connection, cohort)
    then = cohorts.releases_of(connection, snapshot)
    now = dict(samples.current_release(connection, name) for name in snapshot.releases)
    current = [sample for release in now.items() for sample in samples.of_release(connection, *release)]
    chosen = {(assay.id, assay.panel) for sample in current for assay in sample.assays.values()}
    apart = {
        _basis(own)
        for release in then.items()
        if len(then) > 1
        for own in samples.of_release(connection, *release)
    }

    def subject(own: Sample) -> Subject:
        is_current = all((assay.id, assay.panel) in chosen for assay in own.assays.values())
        others = None if _basis(own) in apart else sorted(then.keys() - {own.dataset_id})
        return Subject(own, (now if is_current else then)[own.dataset_id or 0], others or None)

    return list(map(subject, samples.of_snapshot(connection, snapshot.id)))


def _basis(own: Sample) -> Hashable:
    """All that a cohort may complete from another dataset."""
    return (
        own.dataset_id,
        own.sample_id,
        own.sex,
        own.is_tumour,
        frozenset(assay.id for assay in own.assays.values()),
    )


def calls_of(job: Context, version: AnyRow, members: Sequence[Sample]) -> list[Call]:
    with transaction(job.engine) as connection:
        bundle = Bundle.from_bytes(models.bundle_bytes(connection, version), version.reference)
    features, _ = features_of(job, version.recipe, members, version.parameters)
    job.progress("classifying", 0)
    return calls_for(bundle, members, features, job.parameters.get("prior"))
