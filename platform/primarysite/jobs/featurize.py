"""A recipe's features for a set of stored samples, computed once."""

import hashlib
import io
import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
from sqlalchemy import Connection

from primarysite.errors import PrimarysiteError
from primarysite.jobs.context import Context, Publish
from primarysite.measurements import Sample
from primarysite.models.crossval import Labelled
from primarysite.models.trials import held_to
from primarysite.recipes import outline_of, recipe_named
from primarysite.recipes.contract import Features
from primarysite.store import blobs, cohorts, samples
from primarysite.store.database import transaction
from primarysite.store.stored_assays import StoredAssays
from primarysite.store.tables.base import Json
from primarysite.store.tables.blobs import cache


def run(job: Context) -> Publish:
    cohort, was_cached = cohort_of(job)
    result = {key: job.parameters[key] for key in ("recipe", "cohort")}
    result |= {"samples": len(cohort.samples), "was_cached": was_cached}
    if not job.parameters.get("lists_lacking"):
        return lambda _: result
    reasons = recipe_named(job.parameters["recipe"]).lacks(cohort.samples, cohort.features)
    lacking = {own.sample_key: reason for own, reason in zip(cohort.samples, reasons, strict=True) if reason}

    def publish(connection: Connection) -> Json:
        key = f"lacking/{job.job_id}"
        blobs.write(connection, cache, key, io.BytesIO(json.dumps(lacking).encode()))
        return result | {"lacking": key}

    return publish


def cohort_of(job: Context) -> tuple[Labelled, bool]:
    """The samples and features that a job's parameters name, and whether those came from the cache."""
    given = job.parameters
    with transaction(job.engine) as connection:
        snapshot = cohorts.snapshot_named(connection, given["cohort"])
        members = held_to(given.get("inputs"), samples.of_snapshot(connection, snapshot.id))
    features, was_cached = features_of(job, given["recipe"], members, given.get("settings", {}))
    return Labelled(members, features), was_cached


def lacking_in(connection: Connection, parts: Sequence[Json]) -> dict[str | None, str]:
    """Why some recipe of a comparison cannot use a sample, by its key."""
    lists = (json.loads(handed_on(connection, part["lacking"])) for part in parts if "lacking" in part)
    return {key: reason for own in lists for key, reason in own.items()}


def handed_on(connection: Connection, key: str) -> bytes:
    """What a part left for its whole. It names patients, so it is in the cache, which erasing empties."""
    if (data := blobs.read(connection, cache, key)) is None:
        raise PrimarysiteError(
            "The cache was emptied while the job ran, as when a patient is erased. Run the command again."
        )
    return data


def features_of(
    job: Context, recipe_name: str, members: Sequence[Sample], settings: Mapping[str, Any]
) -> tuple[Features, bool]:
    """The features, and whether they came from the cache. Assays never change, so their ids are the key."""
    recipe = recipe_named(recipe_name)
    chosen = recipe.Settings.for_features(settings)
    compute = partial(recipe.features, members, StoredAssays(job.engine), job.progress, **chosen)
    if not outline_of(recipe_name).CACHED:
        return compute(), False
    assays = [[assay for kind in recipe.KINDS if (assay := member.assays.get(kind))] for member in members]
    read = [
        [member.sex, *((a.id, a.panel) for a in own)] for member, own in zip(members, assays, strict=True)
    ]
    panels = {assay.panel: assay.panel_genes for own in assays for assay in own if assay.panel_genes}
    basis = [
        recipe_name,
        recipe.FEATURES_VERSION,
        chosen,
        read,
        {name: sorted(genes) for name, genes in panels.items()},
    ]
    key = hashlib.sha256(json.dumps(basis).encode()).hexdigest()
    with transaction(job.engine) as connection:
        cached = blobs.read(connection, cache, key)
    if cached is not None:
        return pa.ipc.open_stream(cached).read_all(), True

    features: pa.Table = compute()
    buffer = io.BytesIO()
    with pa.ipc.new_stream(
        buffer, features.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")
    ) as writer:
        writer.write_table(features)
    buffer.seek(0)
    with transaction(job.engine) as connection:
        blobs.write(connection, cache, key, buffer)
    return features, False
