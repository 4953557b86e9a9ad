"""Fit a recipe on one split of a cohort, for a cross-validation, a search or a comparison."""

import io
from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from primarysite.jobs.context import Context, Publish
from primarysite.jobs.featurize import cohort_of, handed_on, lacking_in
from primarysite.learning.splits import Split
from primarysite.models.crossval import Fold, Labelled, fit_split, search_table, usable
from primarysite.models.evaluate import score
from primarysite.models.outcomes import Outcomes
from primarysite.recipes import outline_of, recipe_named
from primarysite.store import blobs, challenges, job_parts
from primarysite.store.database import transaction
from primarysite.store.tables.base import Json
from primarysite.store.tables.blobs import cache


def run(job: Context) -> Publish:
    """`entrants` changes the settings for each name. A point of a grid has `point`, and gives only scores."""
    recipe, given = recipe_named(job.parameters["recipe"]), job.parameters
    with transaction(job.engine) as connection:
        parts = job_parts.results(connection, job.job_id)
        lacking = lacking_in(connection, parts)
    chosen, _ = searched(given["recipe"], parts)
    cohort, path = _within_reach(job, cohort_of(job)[0])
    cohort, _ = usable(recipe, cohort, lacking)
    variants = [given["settings"] | changes | chosen for changes in given["entrants"].values()]
    outcomes = list(fit_split(recipe, variants, cohort, path, job.progress))
    if "point" in given:
        scores = score(outcomes[0], in_full=False).overall
        return lambda _: {"point": given["point"], "scores": scores}

    def publish(connection: Connection) -> Json:
        keys = {name: f"fold/{job.job_id}/{number}" for number, name in enumerate(given["entrants"])}
        for key, own in zip(keys.values(), outcomes, strict=True):
            blobs.write(connection, cache, key, io.BytesIO(own.to_bytes()))
        return {"split": given["path"][-1], "chosen": chosen, "outcomes": keys}

    return publish


def lasting_hold_out(job: Context, cohort: Labelled) -> Collection[str] | None:
    """The test patients of all versions, if the job is for a model that follows its cohort."""
    if job.parameters["name"] is None:
        return None
    with transaction(job.engine) as connection:
        return challenges.held_out_patients(connection, job.parameters["name"], cohort.samples)


def _within_reach(job: Context, cohort: Labelled) -> tuple[Labelled, list[Split]]:
    """The samples that the fold may see, and its splits. In its `path`, null is the version's own split."""
    path, settings = job.parameters["path"], job.parameters["settings"]
    if (held := lasting_hold_out(job, cohort)) is not None:
        others = cohort.where([sample.patient_key not in held for sample in cohort.samples])
        return others, [Split(**split) for split in path if split]
    own = Split(settings["seed"], hold_out=settings["test_fraction"])
    return cohort, [Split(**split) if split else own for split in path]


def searched(recipe: str, parts: Sequence[Json]) -> tuple[Json, list[Json]]:
    """The best point of a grid among a job's parts, and every point's score."""
    tried = [(part["point"], part["scores"]) for part in parts if "point" in part]
    if not tried:
        return {}, []
    table = search_table(tried, outline_of(recipe).TUNED_BY)
    return {key: table[0][key] for key in tried[0][0]}, table


def folds_in(connection: Connection, parts: Sequence[Json]) -> dict[str, list[Fold]]:
    """By entrant."""
    folds: dict[str, list[Fold]] = {}
    for part in parts:
        for name, key in part.get("outcomes", {}).items():
            outcomes = Outcomes.from_bytes(handed_on(connection, key))
            folds.setdefault(name, []).append(Fold(Split(**part["split"]), part["chosen"], outcomes))
    return folds
