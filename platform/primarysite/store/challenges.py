"""The lasting hold-out of a model that follows, and the record of its challengers."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Update, insert, select, update

from primarysite.errors import PrimarysiteError
from primarysite.measurements import Sample
from primarysite.store import bulk, models, names
from primarysite.store.database import AnyRow
from primarysite.store.tables.automation import Challenge, ChallengeCall, ModelFollow
from primarysite.store.tables.data import SampleFact
from primarysite.store.tables.models import Model, ModelSample, ModelVersion, Promotion

# Where the model's own settings hold no one out.
_FRACTION = 0.2


def held_out_patients(connection: Connection, name: str, members: Sequence[Sample]) -> set[str] | None:
    """Whom a new version must not learn from. None unless the model follows a cohort.

    They are those that earlier versions held out and none trained on, and some of each type's newcomers.
    """
    from primarysite.learning.contest import topped_up

    if not connection.scalar(select(ModelFollow.model_id).join(Model).where(Model.name == name)):
        return None
    champion = models.version_named(connection, name)
    trained = trained_on(connection, champion.model_id, members)
    tested = _tested(connection, champion.model_id)
    kept = {own.patient_key for own in members if {own.patient_key, own.sample_key} & tested} - trained
    labels = {own.patient_key: str(own.label) for own in sorted(members, key=lambda own: own.is_tumour)}
    fraction = champion.parameters.get("test_fraction") or _FRACTION
    return topped_up(kept, trained, labels, fraction, champion.seed)


def trained_on(connection: Connection, model_id: int, members: Sequence[Sample]) -> set[str]:
    """The members' patients that any version learnt from."""
    versions = connection.execute(select(ModelVersion).where(ModelVersion.model_id == model_id)).all()
    seen = [models.seen_by(connection, version) for version in versions]
    return {member.patient_key for member in members if any(own.includes(member) for own in seen)}


def _tested(connection: Connection, model_id: int) -> set[str]:
    """Every key that a held-out sample or its patient has had: a later release may rename either."""
    rows = connection.execute(
        select(SampleFact.patient_key, SampleFact.sample_key)
        .join(
            ModelSample,
            (ModelSample.dataset_id == SampleFact.dataset_id)
            & (ModelSample.sample_id == SampleFact.sample_id),
        )
        .join(ModelVersion, ModelVersion.id == ModelSample.version_id)
        .where(ModelVersion.model_id == model_id, ModelSample.part == "test")
        .distinct()
    )
    return {key for row in rows for key in row}


def add(connection: Connection, challenge: dict[str, Any], changed_calls: Sequence[dict[str, Any]]) -> int:
    if challenge["outcome"] != "refused":
        supersede(connection, challenge["model_id"])
    challenge_id = connection.execute(
        insert(Challenge).values(challenge).returning(Challenge.id)
    ).scalar_one()
    bulk.copy_rows(connection, ChallengeCall.__table__, changed_calls, challenge_id=challenge_id)
    return challenge_id


def _ending_the_wait(model_id: int, outcome: str) -> Update:
    return update(Challenge).filter_by(model_id=model_id, outcome="waiting").values(outcome=outcome)


def supersede(connection: Connection, model_id: int) -> None:
    connection.execute(_ending_the_wait(model_id, "superseded"))


def mark_promoted(connection: Connection, version: AnyRow) -> None:
    connection.execute(_ending_the_wait(version.model_id, "promoted").filter_by(challenger=version.number))


def decide(connection: Connection, name: str, outcome: str) -> AnyRow:
    """End the wait of the model's challenger."""
    model_id = names.id_of(connection, Model, name)
    names.lock(connection, Model, model_id)
    found = connection.execute(_ending_the_wait(model_id, outcome).returning(Challenge)).first()
    if found is None:
        raise PrimarysiteError(
            f"No challenger of {name} awaits approval. See `primarysite model challenges {name}`."
        )
    if outcome == "promoted" and (serving := models.version_named(connection, name).number) != found.champion:
        raise PrimarysiteError(
            f"{name}@{found.challenger} was compared with {name}@{found.champion}, but {name}@{serving} "
            f"serves now. Reject it, or run `primarysite model promote {name}@{found.challenger}`."
        )
    return found


def version_before(connection: Connection, model_id: int) -> int | None:
    """What served before the version that serves. Going back twice goes back two steps."""
    line: list[int] = []
    log = select(Promotion.number).where(Promotion.model_id == model_id).order_by(Promotion.id)
    for number in connection.scalars(log):
        line = line[:-1] if line[-2:-1] == [number] else [*line, number]
    return line[-2] if len(line) > 1 else None
