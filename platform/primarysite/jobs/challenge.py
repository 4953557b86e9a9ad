"""Set a newly trained version against the one that serves, and promote it only if it is better."""

from collections.abc import Sequence

from sqlalchemy import Connection

from primarysite.jobs.context import Context, Publish
from primarysite.jobs.predict import calls_of
from primarysite.learning.contest import contest, unopposed
from primarysite.measurements import Sample
from primarysite.store import blobs, challenges, cohorts, events, followers, job_parts, models, names, samples
from primarysite.store.database import AnyRow, transaction
from primarysite.store.tables.base import Json
from primarysite.store.tables.blobs import bundles
from primarysite.store.tables.models import Model


def run(job: Context) -> Publish:
    name = job.parameters["model"]
    with transaction(job.engine) as connection:
        (training,) = job_parts.results(connection, job.job_id)
        champion = models.version_named(connection, name)
        challenger = models.version_named(connection, f"{name}@{training['version']}")
        snapshot = cohorts.snapshot_named(connection, job.parameters["cohort"])
        releases = cohorts.releases_of(connection, snapshot)
        members = samples.of_snapshot(connection, snapshot.id)
        tests = _one_a_patient(members, challenges.trained_on(connection, champion.model_id, members))
        others = _other_tumours(connection, releases, members)
        is_withdrawn = not blobs.has(connection, bundles, champion.bundle_key)

    def calls(version: AnyRow) -> list[str | None]:
        """In two goes, since the members' features are cached."""
        return [call.cancer_type for own in (members, others) if own for call in calls_of(job, version, own)]

    new = calls(challenger)
    # A champion that was withdrawn for holding an erased patient's values calls nothing.
    old: list[str | None] = [None] * len(new) if is_withdrawn else calls(champion)
    tests = [row for row in tests if old[row] or new[row]]  # Or it lacks the data that the recipe reads.
    reasons, comparison = contest(
        [str(members[row].label) for row in tests],
        [old[row] for row in tests],
        [new[row] for row in tests],
        lost_classes=set(champion.classes) - set(challenger.classes),
    )
    changed = [] if is_withdrawn else _changed_calls([*members, *others], old, new, set(tests))
    comparison = unopposed(comparison) if is_withdrawn else comparison
    comparison |= {"calls": len(old), "changed_calls": len(changed)}

    def publish(connection: Connection) -> Json:
        outcome = _outcome(connection, champion, reasons)
        contestants = {"champion": champion.number, "challenger": challenger.number}
        result = contestants | {"outcome": outcome, "reasons": reasons, "comparison": comparison}
        challenges.add(
            connection, result | {"model_id": champion.model_id, "snapshot_id": snapshot.id}, changed
        )
        if outcome == "promoted":
            followers.promote(connection, challenger)
        events.add(connection, f"model_{outcome}", name, _news(name, result), list(releases), job.job_id)
        followers.start_challenge(connection, name, ending=job.job_id)
        return {"model": name, **result}

    return publish


def _one_a_patient(members: Sequence[Sample], trained_on: set[str]) -> list[int]:
    """The test's pairs must be independent. A tumour goes before its patient's normal tissue."""
    ranked = sorted(enumerate(members), key=lambda pair: (pair[1].is_tumour, -pair[0]))
    return sorted({own.patient_key: row for row, own in ranked if own.patient_key not in trained_on}.values())


def _other_tumours(
    connection: Connection, releases: dict[int, int], members: Sequence[Sample]
) -> list[Sample]:
    """Those without a label are the ones whose calls matter most."""
    keys = {member.sample_key for member in members} | {(own.dataset_id, own.sample_id) for own in members}
    return [
        own
        for release in releases.items()
        for own in samples.of_release(connection, *release)
        if own.is_tumour and own.assays and keys.isdisjoint([own.sample_key, (own.dataset_id, own.sample_id)])
    ]


def _changed_calls(
    everyone: Sequence[Sample], old: Sequence[str | None], new: Sequence[str | None], tests: set[int]
) -> list[Json]:
    return [
        {
            "dataset_id": own.dataset_id,
            "sample_id": own.sample_id,
            "label": own.label,
            "is_held_out": row in tests,
        }
        | {"champion_call": old[row], "challenger_call": new[row]}
        for row, own in enumerate(everyone)
        if old[row] != new[row]
    ]


def _outcome(connection: Connection, champion: AnyRow, reasons: list[str]) -> str:
    names.lock(connection, Model, champion.model_id)
    follows = followers.following(connection, champion.model_id)
    if follows is None or models.version_named(connection, champion.name).number != champion.number:
        return "superseded"
    return "refused" if reasons else "waiting" if follows.needs_approval else "promoted"


def _news(name: str, result: Json) -> str:
    new, old, comparison = (
        f"{name}@{result['challenger']}",
        f"{name}@{result['champion']}",
        result["comparison"],
    )
    if result["outcome"] == "superseded":
        return f"{new} was not promoted: someone changed what serves or follows while it was being tested."
    if result["outcome"] == "refused":
        return f"{new} does not replace {old}. {' '.join(result['reasons'])}"
    before, after = (comparison[role]["balanced_accuracy"] for role in ("champion", "challenger"))
    if before is None:
        verb = (
            "awaits `primarysite model approve` to replace" if result["outcome"] == "waiting" else "replaces"
        )
        scored = f"Its balanced accuracy is {after:.3f} on {comparison['patients']:,} held-out patients."
        return f"{new} {verb} {old}, which is withdrawn. {scored}"
    next_step = "approve" if result["outcome"] == "waiting" else "rollback"
    return (
        f"{new} beat {old}, with a balanced accuracy of {after:.3f} against {before:.3f} on "
        f"{comparison['patients']:,} held-out patients. It changes {comparison['changed_calls']:,} of "
        f"{comparison['calls']:,} calls. See `primarysite model {next_step} --help`."
    )
