"""Jobs."""

from typing import Annotated, Any

import typer

from primarysite.cli import common, output, results, source_results
from primarysite.cli.output import AsJson

app = typer.Typer(name="job", help="Work on the queue.")

JobId = Annotated[int, typer.Argument(metavar="ID")]


@app.command("list")
def list_jobs(
    state: Annotated[
        str | None, typer.Option(help="queued, running, succeeded, failed or cancelled.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many of the newest.")] = 100,
    as_json: AsJson = False,
) -> None:
    """List jobs."""
    columns = ["id", "kind", "state", "attempts", "stage", "created_at", "error"]
    output.show_table(common.listing("JOBS", limit, state=state), as_json, columns)


@app.command()
def show(
    job_id: JobId,
    wait: Annotated[bool, typer.Option("--wait", help="First wait for it to end.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show a job's progress, result or error."""
    from primarysite.store import jobs

    if wait:
        common.finished(job_id, as_json)
    with common.database() as connection:
        output.show(jobs.get(connection, job_id), as_json, _print_job)


def _printer(kind: str) -> common.Printer:
    known = results.BY_KIND | {"sync": source_results.sync, "revise": source_results.revision}
    return known.get(kind, _print_fields)


def _print_fields(result: dict[str, Any]) -> None:
    output.say("\n".join(f"{key}: {output.cell(value)}" for key, value in result.items()))


def _print_job(job: dict[str, Any]) -> None:
    stage = (
        f", {job['stage']} {job['progress'] or 0:.0%}"
        if job["state"] in ("queued", "running") and job["stage"]
        else ""
    )
    output.say(f"Job {job['id']} ({job['kind']}): {job['state']}{stage}; attempts: {job['attempts']}.")
    if job["error"]:
        output.say(job["error"])
    if job["result"]:
        _printer(job["kind"])(job["result"])


@app.command()
def cancel(job_id: JobId, as_json: AsJson = False) -> None:
    """Stop a job. Nothing that it did becomes visible."""
    from primarysite.store import jobs

    with common.database() as connection:
        jobs.cancel(connection, job_id)
        job = jobs.get(connection, job_id)
    output.show(job, as_json, _print_job)


@app.command()
def retry(job_id: JobId, wait: common.Wait = True, as_json: AsJson = False) -> None:
    """Run a failed or cancelled job again."""
    from primarysite.store import jobs

    with common.database() as connection:
        kind = jobs.get(connection, job_id)["kind"]
    common.follow(common.client().retry(job_id), wait, as_json, _printer(kind))
