"""The whole way from files to stored predictions, in one command."""

import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from primarysite.cli import common, output, results
from primarysite.cli.output import AsJson, say
from primarysite.errors import NotFoundError
from primarysite.formats.options import ReadOptions
from primarysite.measurements import Kind
from primarysite.recipes import RECIPES, check_recipe, recipe_names

if TYPE_CHECKING:
    from primarysite.settings import Settings

_SIMULATED = (
    "The data are simulated: these scores show that the platform runs, and say nothing of its accuracy."
)


def demo(
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", exists=True, help="MAF and SEG files with a sample sheet.")
    ] = None,
    recipe: Annotated[
        str, typer.Option(help=f"One of: {', '.join(RECIPES)}.", autocompletion=recipe_names)
    ] = "ensemble",
    as_json: AsJson = False,
) -> None:
    """Start everything, then ingest, train and predict. Without --data, on simulated tumours."""
    from primarysite.jobs.selection import Selection
    from primarysite.local import stack
    from primarysite.settings import load_settings
    from primarysite.store import models

    check_recipe(recipe)
    settings = load_settings()
    name = "demo-" + (re.sub(r"[^\w.-]+", "-", data.resolve().name)[:50] if data else "simulated")
    report: dict[str, Any] = {"name": name, "is_simulated": data is None}
    output.note(f"Starting the services in {settings.home}")
    stack.up(settings)
    jobs = common.client()

    def step(title: str, kind: str, job_id: int) -> dict[str, Any]:
        if not as_json:
            say(f"\n== {title}")
            sys.stdout.flush()
        result = report[kind] = common.finished(job_id, as_json)
        if kind == "train":
            with common.database() as connection:
                version = models.version_named(connection, f"{name}@{result['version']}")
                models.promote(connection, version.model_id, version.number)
            result["is_promoted"] = True
        if not as_json:
            results.BY_KIND[kind](result)
        return result

    folder = data or _simulate(settings)
    title = f"Ingest {data or 'a small simulated cohort'}"
    step(title, "ingest", jobs.ingest([folder], name, ReadOptions(), replace=True))
    selection = Selection(datasets=[name], require=[Kind.MUTATIONS, Kind.SEGMENTS])
    step("Make a cohort", "cohort", jobs.cohort(name, selection, redefine=True))
    step(f"Featurize, and train {recipe}", "train", jobs.train(recipe, name, name, {}))
    step("Predict", "predict", jobs.predict(name, cohort=name))
    output.show(report | _examples(settings, name), as_json, _print_examples)


def _simulate(settings: "Settings") -> Path:
    from primarysite.simulate import write_cohort

    folder = settings.home / "simulated"
    write_cohort(folder)
    return folder


def _examples(settings: "Settings", name: str) -> dict[str, Any]:
    from primarysite.store import listings, tokens

    with common.database() as connection:
        filters = {"model": name, "is_promoted": True, "trained_on_patient": False}
        calls = listings.page(connection, listings.PREDICTIONS, filters, limit=5).items
        for call in calls:
            filters = {"dataset": name, "sample_id": call["sample_id"]}
            call["recorded_type"] = listings.page(connection, listings.SAMPLES, filters).items[0][
                "cancer_type"
            ]
        with suppress(NotFoundError):
            tokens.revoke(connection, name)
        token = tokens.create(connection, name)
    return {"calls": calls, "token": token, "api_url": settings.addresses().api_url}


def _print_examples(report: dict[str, Any]) -> None:
    name = report["name"]
    say("\n== Calls for patients that the model did not train on")
    output.table(report["calls"], ["sample_id", "recorded_type", "cancer_type", "probability", "status"])
    if report["is_simulated"]:
        say(f"\n{_SIMULATED}")
    command = "primarysite" if shutil.which("primarysite") else sys.argv[0]
    query = f"SELECT cancer_type, status, count(*) FROM prediction WHERE model = '{name}' AND is_promoted"
    say("\n== Try")
    say(f'{command} sql "{query} GROUP BY 1, 2 ORDER BY 1, 2"')
    say(
        f'curl -H "Authorization: Bearer {report["token"]}" {report["api_url"]}/v1/cohorts/{name}/composition'
    )
    say(f"\nThe services keep running until `{command} down`.")
