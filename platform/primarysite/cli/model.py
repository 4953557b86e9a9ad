"""Training models, managing their versions, and applying them to stored samples."""

from pathlib import Path
from typing import Annotated, Any

import typer

from primarysite.cli import common, output, results
from primarysite.cli.output import AsJson
from primarysite.models.prior import parse_prior
from primarysite.models.trials import Resampling, Search, assignments
from primarysite.recipes import RECIPES, recipe_names

app = typer.Typer(name="model", help="Model versions.")
predictions = typer.Typer(name="prediction", help="Stored predictions.")

Recipe = Annotated[str, typer.Argument(help=f"One of: {', '.join(RECIPES)}.", autocompletion=recipe_names)]
Model = Annotated[str, typer.Argument(help="NAME for the promoted version, or NAME@VERSION.")]
Cohort = Annotated[str, typer.Option(metavar="NAME", help="NAME for its latest snapshot, or NAME@SNAPSHOT.")]
Named = Annotated[str | None, typer.Option(metavar="NAME")]
Set = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Such as seed=1.")]
HoldOut = Annotated[float | None, typer.Option(metavar="FRACTION", help="Resample by hold-outs, not folds.")]
Repeats = Annotated[
    int, typer.Option(metavar="N", help="Of the folds or the hold-out, each with the next seed.")
]
Tune = Annotated[bool, typer.Option("--tune", help="Search the recipe's own grid within each training part.")]
Grid = Annotated[list[str] | None, typer.Option(metavar="KEY=A,B", help="Search these values likewise.")]
PREDICTION_COLUMNS = [
    "dataset",
    "sample_id",
    "model",
    "version",
    "cancer_type",
    "probability",
    "status",
    "reason",
]


def featurize(
    recipe: Recipe, cohort: Cohort, settings: Set = None, wait: common.Wait = True, as_json: AsJson = False
) -> None:
    """Compute and cache a cohort's features. Training does it if it has not been done."""
    common.follow(
        common.client().featurize(recipe, cohort, assignments(settings)), wait, as_json, results.featurize
    )


def train(
    recipe: Recipe,
    cohort: Cohort,
    name: Annotated[str, typer.Option(metavar="MODEL", help="The model that gains a version.")],
    settings: Set = None,
    folds: Annotated[
        int | None, typer.Option("--folds", "--cv", metavar="N", help="Also cross-validate.")
    ] = None,
    hold_out: HoldOut = None,
    repeats: Repeats = 1,
    tune: Tune = False,
    grid: Grid = None,
    wait: common.Wait = True,
    as_json: AsJson = False,
) -> None:
    """Train a model version, and score it on held-out patients."""
    is_resampled = (folds, hold_out, repeats) != (None, None, 1)
    resampling = Resampling.parse(folds, repeats, hold_out) if is_resampled else None
    values, search = assignments(settings), Search.parse(grid, tune)
    common.follow(
        common.client().train(recipe, cohort, name, values, resampling, search), wait, as_json, results.train
    )


def evaluate(model: Model, cohort: Cohort, wait: common.Wait = True, as_json: AsJson = False) -> None:
    """Score a model on a cohort, leaving out the patients that it trained on."""
    common.follow(common.client().evaluate(model, cohort), wait, as_json, results.evaluate)


def predict(
    model: Model,
    dataset: Named = None,
    cohort: Named = None,
    types: common.Types = None,
    weights: common.Weights = None,
    wait: common.Wait = True,
    as_json: AsJson = False,
) -> None:
    """Classify a dataset or a cohort, and store the calls."""
    common.follow(
        common.client().predict(model, dataset, cohort, parse_prior(types, weights)),
        wait,
        as_json,
        results.predict,
    )


@predictions.command("list")
def list_predictions(
    model: Named = None,
    dataset: Named = None,
    sample: Annotated[str | None, typer.Option(metavar="ID")] = None,
    status: Annotated[str | None, typer.Option(help="confident, uncertain or unclassifiable.")] = None,
    as_json: AsJson = False,
) -> None:
    """List each model version's latest call for each sample."""
    filters = {"model": model, "dataset": dataset, "sample_id": sample, "status": status}
    output.show_table(common.listing("PREDICTIONS", None, **filters), as_json, PREDICTION_COLUMNS)


@app.command("list")
def list_models(as_json: AsJson = False) -> None:
    """List model versions."""

    def for_people(versions: list[dict[str, Any]]) -> None:
        columns = ["model", "version", "is_promoted", "recipe", "cohort", "accuracy", "created_at"]
        columns += ["is_withdrawn"] * any(version["is_withdrawn"] for version in versions)
        output.table([version | version["metrics"].get("test", {}) for version in versions], columns)

    output.show(common.listing("MODELS"), as_json, for_people)


@app.command()
def show(model: Model, as_json: AsJson = False) -> None:
    """Show a version's settings and scores. The JSON has the confusion matrix too."""
    from primarysite.store import listings, models

    with common.database() as connection:
        version = models.version_named(connection, model)
        (shown,) = listings.page(
            connection, listings.MODELS, {"model": version.name, "version": version.number}
        ).items
        scores = models.scores_of(connection, version.id)
    for key, part in (("metrics", "overall"), ("per_type", "per_type"), ("confusion", "confusion")):
        shown[key] = {split: own[part] for split, own in scores.items()}
    shown["intervals"] = {split: own.get("intervals", {}).get("overall", {}) for split, own in scores.items()}
    output.show(shown, as_json, _print_version)


def _print_version(version: dict[str, Any]) -> None:
    origin = f"on {version['cohort']}@{version['snapshot']}" if version["cohort"] else "elsewhere"
    promoted = ", promoted" if version["is_promoted"] else ""
    output.say(f"{version['model']}@{version['version']}{promoted}: {version['recipe']}, trained {origin}.")
    if version["is_withdrawn"]:
        output.say("It is withdrawn: it held the values of a patient who was erased. Train it again.")
    for title in ("parameters", "libraries"):
        output.say(f"  {title}: {', '.join(f'{name}={value}' for name, value in version[title].items())}")
    if "test" in version["per_type"]:
        output.say()
        results.per_type(version["per_type"]["test"])
    if version["metrics"]:
        output.say()
        results.scores(version["metrics"], version["intervals"])


@app.command()
def promote(model: Annotated[str, typer.Argument(help="NAME@VERSION.")], as_json: AsJson = False) -> None:
    """Make a version the one that answers to the model's name."""
    from primarysite.store import followers, models, names

    with common.database() as connection:
        version = models.version_named(connection, model)
        if names.split_number(model)[1] is None:
            raise typer.BadParameter(
                f"Say which version. {model}@{version.number} serves now.", param_hint="MODEL"
            )
        has_jobs = followers.promote(connection, version)
    if has_jobs:
        common.wake_workers()
    result = {"model": version.name, "version": version.number, "is_promoted": True}
    output.tell(result, as_json, f"{version.name} now means {model}.")


@app.command()
def export(
    model: Model,
    file: Path,
    force: Annotated[bool, typer.Option("--force", help="Overwrite a file that is not a bundle.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a version's bundle, with which `classify` needs no server."""
    from primarysite.models.bundle import is_bundle
    from primarysite.store import audit, models

    if file.is_file() and file.stat().st_size and not force and not is_bundle(file):
        raise typer.BadParameter(
            f"{file} exists and is not a bundle. --force overwrites it.", param_hint="FILE"
        )
    with common.database() as connection:
        version = models.version_named(connection, model)
        exported = {"what": "bundle", "bundle": version.bundle_key}
        audit.record(connection, "export", version.reference, exported)
        size = file.write_bytes(models.bundle_bytes(connection, version))
    result = {"model": version.name, "version": version.number, "file": str(file), "bytes": size}
    result["holds_sample_values"] = version.holds_sample_values
    if version.holds_sample_values:
        output.note("The bundle holds values of its training samples. Share it only as you would the data.")
    output.tell(result, as_json, f"Wrote {version.reference} to {file}.")


@app.command("import")
def import_bundle(
    file: Path,
    name: Annotated[
        str | None, typer.Option(metavar="MODEL", help="By default, its name where trained.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add a bundle as a model's next version."""
    from primarysite.models.bundle import Bundle
    from primarysite.store import models

    manifest = Bundle.read(file).manifest
    with common.database() as connection:
        result = models.add_version(connection, name or manifest.name, manifest, file.read_bytes())
    output.tell(result, as_json, f"{file} is {result['model']}@{result['version']}.")
