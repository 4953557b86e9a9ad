"""Cohorts and models that follow, and the jobs that a release or a snapshot sets off."""

from sqlalchemy import ColumnElement, Connection, delete, exists, select
from sqlalchemy.dialects.postgresql import insert

from primarysite.errors import PrimarysiteError
from primarysite.store import challenges, cohorts, jobs, models, names, sources
from primarysite.store.database import AnyRow
from primarysite.store.tables.automation import CohortFollow, ModelFollow
from primarysite.store.tables.base import Json
from primarysite.store.tables.cohorts import Cohort, Snapshot
from primarysite.store.tables.data import Dataset
from primarysite.store.tables.jobs import LIVE_STATES, Job
from primarysite.store.tables.models import Model, ModelVersion, Prediction


def follow_cohort(connection: Connection, cohort: str) -> None:
    cohort_id = names.id_of(connection, Cohort, cohort)
    connection.execute(insert(CohortFollow).values(cohort_id=cohort_id).on_conflict_do_nothing())


def unfollow_cohort(connection: Connection, cohort: str) -> None:
    connection.execute(delete(CohortFollow).filter_by(cohort_id=names.id_of(connection, Cohort, cohort)))


def follow_model(connection: Connection, model: str, cohort: str | None, needs_approval: bool) -> str:
    """By default it follows the cohort that it was trained on. Returns that cohort, which now follows too."""
    names.id_of(connection, Model, model)
    version = models.version_named(connection, model)
    if version.snapshot_id is None:
        raise PrimarysiteError(
            f"{model} was trained elsewhere, so no patient is known to be a fair test of it."
        )
    own = select(Cohort.name).join(Snapshot).where(Snapshot.id == version.snapshot_id)
    cohort = cohort or connection.execute(own).scalar_one()
    follow_cohort(connection, cohort)
    values = {"cohort_id": names.id_of(connection, Cohort, cohort), "needs_approval": needs_approval}
    statement = insert(ModelFollow).values(model_id=version.model_id, **values)
    connection.execute(statement.on_conflict_do_update(index_elements=["model_id"], set_=values))
    return cohort


def unfollow_model(connection: Connection, model: str) -> None:
    model_id = names.id_of(connection, Model, model)
    connection.execute(delete(ModelFollow).filter_by(model_id=model_id))
    challenges.supersede(connection, model_id)


def following(connection: Connection, model_id: int) -> AnyRow | None:
    """Its `cohort`, and whether it `needs_approval`."""
    own = select(Cohort.name.label("cohort"), ModelFollow.needs_approval).join(ModelFollow)
    return connection.execute(own.where(ModelFollow.model_id == model_id)).first()


def start_snapshot(connection: Connection, cohort: str) -> int:
    snapshot = cohorts.snapshot_named(connection, cohort)
    parameters = {"name": cohort, "dataset": ", ".join(snapshot.releases)}
    return jobs.create(connection, "follow", parameters, list(cohorts.releases_of(connection, snapshot)))


def after_release(connection: Connection, dataset: str) -> None:
    """Following cohorts are frozen again. Their models predict, as do all that were used on a source."""
    dataset_id = names.id_of(connection, Dataset, dataset)
    followers = connection.scalars(select(Cohort.name).join(CohortFollow).order_by(Cohort.name)).all()
    own = [name for name in followers if dataset in cohorts.snapshot_named(connection, name).releases]
    for cohort in own:
        start_snapshot(connection, cohort)
    predicts: ColumnElement[bool] = Model.id.in_(
        select(ModelFollow.model_id).join(Cohort).where(Cohort.name.in_(own))
    )
    if sources.find(connection, dataset):
        has_calls = exists().where(
            Prediction.version_id == ModelVersion.id, Prediction.dataset_id == dataset_id
        )
        predicts |= Model.id.in_(select(ModelVersion.model_id).where(has_calls))
    for model in connection.scalars(select(Model.name).where(predicts).order_by(Model.name)).all():
        _start_prediction(connection, model, dataset)


def promote(connection: Connection, version: AnyRow) -> bool:
    """If its model follows a cohort, it gets jobs to call that cohort's datasets. Returns whether it does."""
    models.promote(connection, version.model_id, version.number)
    challenges.mark_promoted(connection, version)
    if follows := following(connection, version.model_id):
        for dataset in cohorts.snapshot_named(connection, follows.cohort).releases:
            _start_prediction(connection, version.name, dataset)
    return follows is not None


def _start_prediction(connection: Connection, model: str, dataset: str) -> None:
    version, dataset_id = models.version_named(connection, model), names.id_of(connection, Dataset, dataset)
    prior = _prior(connection, model, dataset, dataset_id)
    parameters = {"model": version.reference, "dataset": dataset, "prior": prior, "only_new": True}
    jobs.create(connection, "predict", parameters, models.datasets_of_use(connection, version, [dataset_id]))


def _prior(connection: Connection, model: str, dataset: str, dataset_id: int) -> Json:
    """What someone last asked for the whole dataset. That of a cohort says nothing of its other samples."""
    done = select(Job.parameters).filter_by(kind="predict", state="succeeded").order_by(Job.id.desc())
    for own in connection.scalars(done.where(Job.dataset_ids.contains([dataset_id]))):
        if (names.split_number(own["model"])[0], own.get("dataset"), own.get("only_new")) == (
            model,
            dataset,
            None,
        ):
            return dict(own["prior"])
    return {}


def after_snapshot(connection: Connection, cohort: str) -> None:
    own = select(Model.name).join(ModelFollow).join(Cohort).where(Cohort.name == cohort).order_by(Model.name)
    for model in connection.scalars(own).all():
        start_challenge(connection, model)


def start_challenge(connection: Connection, model: str, ending: int | None = None) -> None:
    """One at a time, or two might hold out different newcomers. The job that is `ending` starts the next."""
    model_id = names.id_of(connection, Model, model)
    names.lock(connection, Model, model_id)
    if (follows := following(connection, model_id)) is None:
        return
    snapshot = cohorts.snapshot_named(connection, follows.cohort)
    alike = select(Snapshot.id).filter_by(cohort_id=snapshot.cohort_id, content_hash=snapshot.content_hash)
    is_trained = exists().where(ModelVersion.model_id == model_id, ModelVersion.snapshot_id.in_(alike))
    live = connection.execute(
        select(Job.id, Job.parameters).where(Job.kind == "challenge", Job.state.in_(LIVE_STATES))
    )
    if connection.scalar(select(is_trained)) or any(
        id != ending and own["model"] == model for id, own in live
    ):
        return
    champion, ids = models.version_named(connection, model), list(cohorts.releases_of(connection, snapshot))
    pinned = snapshot.reference
    training = {"recipe": champion.recipe, "cohort": pinned, "name": model, "settings": champion.parameters}
    part = jobs.create(connection, "train", training, ids)
    ids = models.datasets_of_use(connection, champion, ids)
    jobs.create(connection, "challenge", {"model": model, "cohort": pinned}, ids, waits_for=[part])
