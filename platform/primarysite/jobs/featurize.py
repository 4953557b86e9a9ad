"""A recipe's features for a set of stored samples, computed once."""

import hashlib
import io
import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from primarysite.jobs.context import Context, Publish
from primarysite.measurements import Sample
from primarysite.recipes import recipe_named
from primarysite.recipes.contract import Features
from primarysite.store import blobs, cohorts, samples
from primarysite.store.database import transaction
from primarysite.store.source import StoredAssays
from primarysite.store.tables.blobs import cache


def run(job: Context) -> Publish:
    with transaction(job.engine) as connection:
        snapshot = cohorts.snapshot_named(connection, job.parameters["cohort"])
        members = samples.of_snapshot(connection, snapshot.id)
    features, was_cached = features_of(
        job, job.parameters["recipe"], members, job.parameters.get("settings", {})
    )
    return lambda _: {**job.parameters, "samples": len(features), "was_cached": was_cached}


def features_of(
    job: Context, recipe_name: str, members: Sequence[Sample], settings: Mapping[str, Any] | None = None
) -> tuple[Features, bool]:
    """The features, and whether they came from the cache. Assays never change, so their ids are the key."""
    recipe = recipe_named(recipe_name)
    chosen = recipe.Settings.for_features(settings or {})
    compute = partial(recipe.features, members, StoredAssays(job.engine), job.progress, **chosen)
    if not getattr(recipe, "CACHED", True):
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
