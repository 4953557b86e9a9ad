"""Model versions: storing, finding, promoting and scoring them."""

import hashlib
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlalchemy import Connection, func, insert, literal, select

from primarysite.errors import NotFoundError
from primarysite.measurements import Sample
from primarysite.store import blobs, bulk, cohorts, evaluations, names, samples
from primarysite.store.database import AnyRow, is_in
from primarysite.store.tables.base import Json
from primarysite.store.tables.blobs import bundles
from primarysite.store.tables.cohorts import Snapshot
from primarysite.store.tables.data import SampleFact
from primarysite.store.tables.models import Evaluation, Model, ModelSample, ModelVersion, Promotion

if TYPE_CHECKING:
    from primarysite.models.bundle import Manifest

REFERENCE = func.concat(Model.name, "@", ModelVersion.number).label("reference")


def version_named(connection: Connection, reference: str) -> AnyRow:
    """`NAME` is the promoted version, and `NAME@3` the third. Its `reference` has the number."""
    name, number = names.split_number(reference)
    model_id = names.id_of(connection, Model, name)
    number = _promoted(connection, model_id) if number is None else number
    version = connection.execute(
        select(ModelVersion, Model.name, REFERENCE)
        .join(Model)
        .where(Model.id == model_id, ModelVersion.number == number)
        .where(ModelVersion.id.not_in(select(func.unnest(func.store.hidden_versions()))))
    ).first()
    if version is None:
        raise NotFoundError(f"The model {name} has no version {number}.")
    return version


def _promoted(connection: Connection, model_id: int) -> int | None:
    last = select(Promotion.number).where(Promotion.model_id == model_id).order_by(Promotion.id.desc())
    return connection.scalar(last.limit(1))


def promote(connection: Connection, model_id: int, number: int) -> None:
    names.lock(connection, Model, model_id)
    key = select(ModelVersion.bundle_key).where(
        ModelVersion.model_id == model_id, ModelVersion.number == number
    )
    blobs.require_bundle(connection, connection.execute(key).scalar_one())
    if _promoted(connection, model_id) != number:
        connection.execute(insert(Promotion).values(model_id=model_id, number=number))


def bundle_bytes(connection: Connection, version: AnyRow) -> bytes:
    data = blobs.read(connection, bundles, version.bundle_key)
    assert data is not None
    return data


def add_version(
    connection: Connection,
    name: str,
    manifest: "Manifest",
    data: bytes,
    snapshot_id: int | None = None,
    parts: Mapping[str, Sequence[Sample]] | None = None,
) -> Json:
    """A model's first version is promoted. A bundle that was trained here keeps its split when imported."""
    key = hashlib.sha256(data).hexdigest()
    model_id = names.ensure(connection, Model, name)
    names.lock(connection, Model, model_id)
    twin = None
    if parts is None:
        twins = connection.execute(select(ModelVersion).where(ModelVersion.bundle_key == key)).all()
        if own := [version.number for version in twins if version.model_id == model_id]:
            return _described(connection, name, model_id, min(own))
        twin = next((version for version in twins if version.snapshot_id), None)
        snapshot_id = twin.snapshot_id if twin else None
    last = connection.scalar(select(func.max(ModelVersion.number)).where(ModelVersion.model_id == model_id))
    number = (last or 0) + 1
    blobs.write(connection, bundles, key, io.BytesIO(data))
    described = manifest.model_dump(
        include={"recipe", "parameters", "seed", "classes", "libraries", "holds_sample_values"}
    )
    version_id = connection.execute(
        insert(ModelVersion)
        .values(model_id=model_id, number=number, snapshot_id=snapshot_id, bundle_key=key, **described)
        .returning(ModelVersion.id)
    ).scalar_one()
    _add_split(connection, version_id, parts or {}, twin.id if twin else None)
    for split, scores in manifest.scores.items():
        add_scores(connection, version_id, split, snapshot_id, scores.model_dump())
    # Training makes no enrichment, and its view would fail on the cells of a made-up one.
    tables = {title: own.model_dump() for title, own in manifest.analyses.items() if title != "enrichment"}
    evaluations.add_analyses(connection, version_id, snapshot_id, tables)
    if number == 1:
        promote(connection, model_id, number)
    return _described(connection, name, model_id, number)


def _described(connection: Connection, name: str, model_id: int, number: int) -> Json:
    return {"model": name, "version": number, "is_promoted": _promoted(connection, model_id) == number}


def _add_split(
    connection: Connection, version_id: int, parts: Mapping[str, Sequence[Sample]], twin_id: int | None
) -> None:
    shared = ("sample_key", "dataset_id", "sample_id", "patient_key")
    rows = [
        {"version_id": version_id, "part": part} | {column: getattr(sample, column) for column in shared}
        for part, own in parts.items()
        for sample in own
    ]
    bulk.copy_rows(connection, ModelSample.__table__, rows)
    if twin_id:
        columns = [ModelSample.__table__.c[name] for name in ("part", *shared)]
        twins = select(literal(version_id), *columns).where(ModelSample.version_id == twin_id)
        connection.execute(insert(ModelSample).from_select(["version_id", "part", *shared], twins))


def split_of(connection: Connection, version_id: int) -> dict[str | None, str]:
    """`train` or `test`, by sample key."""
    rows = select(ModelSample.sample_key, ModelSample.part).where(ModelSample.version_id == version_id)
    return {row.sample_key: row.part for row in connection.execute(rows)}


def datasets_of(connection: Connection, version: AnyRow) -> list[int]:
    snapshot = connection.execute(select(Snapshot).where(Snapshot.id == version.snapshot_id)).first()
    try:
        return list(cohorts.releases_of(connection, snapshot)) if snapshot else []
    except NotFoundError:  # Its message names the dataset, which this caller never typed.
        raise NotFoundError(f"{version.reference} was trained on data for which you have no grant.") from None


def datasets_of_use(connection: Connection, version: AnyRow, read: Sequence[int]) -> list[int]:
    """For a job that applies the version to the datasets `read`. It is hidden wherever the version is."""
    return sorted({*read, *(datasets_of(connection, version) if version.holds_sample_values else ())})


def add_scores(
    connection: Connection, version_id: int, split: str, snapshot_id: int | None, scores: Json
) -> None:
    connection.execute(
        insert(Evaluation).values(version_id=version_id, split=split, snapshot_id=snapshot_id, scores=scores)
    )


def scores_of(connection: Connection, version_id: int) -> dict[str, Json]:
    rows = select(Evaluation.split, Evaluation.scores).where(Evaluation.version_id == version_id)
    return {row.split: row.scores for row in connection.execute(rows.order_by(Evaluation.id))}


@dataclass(frozen=True)
class Seen:
    """Whom a version learnt from. `keys` is None if it was trained elsewhere."""

    keys: tuple[set[str], set[str]] | None

    def includes(self, sample: Sample) -> bool | None:
        return self.keys and (sample.patient_key in self.keys[0] or sample.sample_key in self.keys[1])


def seen_by(connection: Connection, version: AnyRow) -> Seen:
    """A later release may give a sample another patient or namespace, so all its keys count."""
    if version.snapshot_id is None:
        return Seen(None)
    same_sample = (SampleFact.dataset_id == ModelSample.dataset_id) & (
        SampleFact.sample_id == ModelSample.sample_id
    )
    rows = connection.execute(
        select(SampleFact.dataset_id, SampleFact.patient_key, SampleFact.sample_key)
        .join(ModelSample, same_sample)
        .where(ModelSample.version_id == version.id, ModelSample.part == "train")
    ).all()
    patients, keys = {row.patient_key for row in rows}, {row.sample_key for row in rows}
    patients |= set(
        connection.scalars(select(SampleFact.patient_key).where(is_in(SampleFact.sample_key, keys)))
    )
    copies = [
        row
        for row in samples.copies(connection, list({row.dataset_id for row in rows}))
        if row.patient_key in patients
    ]
    return Seen((patients | {row.copy_patient_key for row in copies}, keys))
