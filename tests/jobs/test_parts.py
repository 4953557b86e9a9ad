"""Jobs that wait for others. Nothing here is committed, so no worker sees it."""

import io
from datetime import timedelta

import pytest

from primarysite.store import blobs, job_parts, jobs
from primarysite.store.actor import acting_as
from primarysite.store.tables.blobs import cache


@pytest.fixture
def db(engine):
    with engine.connect() as connection:
        yield connection
        connection.rollback()


@pytest.fixture
def family(db):
    """Features, two folds that wait for them, and a training that waits for the folds."""
    features = jobs.create(db, "featurize", {}, [])
    folds = [jobs.create(db, "fold", {}, [], waits_for=[features]) for _ in range(2)]
    return [features, *folds, jobs.create(db, "train", {}, [], waits_for=folds)]


def claim(db, job_id):
    return jobs.claim(db, job_id, timedelta(seconds=9))


def finish(db, job_id):
    jobs.succeed(db, claim(db, job_id), {"of": job_id})


def sent(db, ids):
    return [job_id for job_id, _ in jobs.advance(db) if job_id in ids]


def states(db, ids):
    return [jobs.get(db, job_id)["state"] for job_id in ids]


def test_parts_fan_out_and_are_gathered(db, family):
    features, first, second, train = family
    assert (sent(db, family), sent(db, family)) == ([features], [])
    finish(db, features)
    assert sent(db, family) == [first, second]
    finish(db, second)
    assert claim(db, train) is None
    attempt = claim(db, first)
    jobs.renew(db, attempt, timedelta(seconds=9), "fitting", 0.25)
    shown = jobs.get(db, train)
    assert (shown["stage"], shown["progress"]) == ("fitting (2 of 3 parts done)", 0.75)
    jobs.succeed(db, attempt, {"of": first})
    assert sent(db, family) == [train]
    assert job_parts.results(db, train) == [{"of": first}, {"of": second}]


@pytest.mark.parametrize("retried", [1, 2, 3])
def test_a_failed_part_fails_the_whole_and_a_retry_keeps_what_succeeded(db, family, retried):
    features, first, second, train = family
    finish(db, features)
    claim(db, second)
    jobs.fail(db, claim(db, first), "Too few samples.")
    assert sent(db, family) == []
    assert states(db, family) == ["succeeded", "failed", "cancelled", "failed"]
    assert jobs.get(db, train)["error"] == "Too few samples."
    jobs.retry(db, family[retried])
    assert sent(db, family) == [first, second]
    assert states(db, family) == ["succeeded", "queued", "queued", "queued"]


@pytest.mark.parametrize("cancelled", range(4))
def test_cancelling_any_cancels_all(db, family, cancelled):
    jobs.cancel(db, family[cancelled])
    assert states(db, family) == ["cancelled"] * 4


def test_a_part_that_another_job_needs_goes_on(db, family):
    other = jobs.create(db, "train", {}, [], waits_for=family[:1])
    jobs.cancel(db, family[-1])
    assert states(db, [*family, other]) == ["queued", "cancelled", "cancelled", "cancelled", "queued"]


def test_a_retry_repeats_the_parts_whose_files_have_left_the_cache(db, family):
    features, first, second, train = family
    finish(db, features)
    for fold in (first, second):
        jobs.succeed(db, claim(db, fold), {"outcomes": {"a": f"fold/{fold}/0"}})
    blobs.write(db, cache, f"fold/{first}/0", io.BytesIO(b"kept"))
    jobs.cancel(db, train)
    jobs.retry(db, train)
    assert states(db, family) == ["succeeded", "succeeded", "queued", "queued"]


def test_a_job_knows_who_submitted_it(db):
    with acting_as("token:7"):
        job_id = jobs.create(db, "compare", {}, [])
    assert claim(db, job_id).submitted_by == "token:7"


def test_a_datasets_syncs_and_ingests_take_turns(db):
    loads = [
        jobs.create(db, kind, {}, [dataset]) for kind, dataset in [("sync", -1), ("ingest", -1), ("sync", -2)]
    ]
    assert sent(db, loads) == [loads[0], loads[2]]
    finish(db, loads[0])
    assert sent(db, loads) == [loads[1]]
