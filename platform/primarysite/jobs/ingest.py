"""Read files, store the assays that are new, and publish a release."""

from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import Connection

from primarysite.errors import InputError, PrimarysiteError
from primarysite.formats.files import InputFile
from primarysite.formats.intake import Intake, read_files
from primarysite.formats.options import ReadOptions
from primarysite.genome.genes import packaged_genes
from primarysite.jobs.context import Context, Publish
from primarysite.jobs.load import load
from primarysite.jobs.scratch import scratch_folder
from primarysite.store import (
    corrections,
    publishing,
    reference,
    sources,
    uploads,
)
from primarysite.store.database import transaction
from primarysite.store.tables.base import Json
from primarysite.wording import some


def run(job: Context) -> Publish:
    given = job.parameters
    with transaction(job.engine) as connection:
        known = reference.panels(connection)
        has_source = sources.find(connection, given["dataset"]) is not None
    options = ReadOptions(**given["options"])
    with (
        scratch_folder(job.settings) as scratch,
        read_files(list(_files(job, scratch)), options, scratch, job.progress, known) as intake,
    ):
        intake.require_valid()
        if has_source:
            return _as_corrections(job, intake)
        stored = load(job, intake)
    version = packaged_genes().version
    delivery = publishing.Delivery(stored, intake.samples, intake.patients, version, **given["release"])
    new_panels = {name: genes for name, genes in intake.panels.items() if name not in known}
    report = intake.report()
    report["not_read"] |= given["not_sent"]
    report["derived"] = len(stored) - len(intake.assays)

    def publish(connection: Connection) -> Json:
        if new_panels:
            reference.add_panels(connection, new_panels)
        return publishing.Draft(connection, given["dataset"], delivery).publish(job.job_id) | report

    return publish


def _as_corrections(job: Context, intake: Intake) -> Publish:
    """A source makes its dataset's whole release, so anything else would be lost at the next sync."""
    dataset, dataset_id = job.parameters["dataset"], job.parameters["dataset_id"]
    if intake.assays or intake.patients or any(job.parameters["release"].values()):
        raise PrimarysiteError(
            f"A source feeds {dataset}, so it takes only sample sheets, as corrections. "
            "Ingest these files into another dataset: a cohort can span both."
        )
    report = intake.report() | {"derived": 0}

    def publish(connection: Connection) -> Json:
        sheets = some(file["name"].rpartition("/")[2] for file in job.parameters["files"])
        corrections.add(connection, dataset_id, intake.samples, job.job_id, f"From {sheets}")
        delivery = publishing.Delivery([], {}, {}, packaged_genes().version)
        return publishing.Draft(connection, dataset, delivery).publish(job.job_id) | report

    return publish


def _files(job: Context, scratch: Path) -> Iterator[InputFile]:
    for position, file in enumerate(job.parameters["files"]):
        path = Path(file["path"] or scratch / str(position))
        if not file["path"]:
            job.progress("fetching", position / len(job.parameters["files"]))
            _fetch(job, position, path, file["name"])
        elif not path.is_file():
            raise InputError(file["name"], "is gone. Files must stay in place until their job has ended.")
        yield InputFile(path, file["name"], file["is_named"])


def _fetch(job: Context, position: int, path: Path, name: str) -> None:
    with transaction(job.engine) as connection, path.open("wb") as stream:
        if not uploads.read_into(connection, job.job_id, position, stream):
            raise InputError(name, "was uploaded too long ago, and is gone. Ingest it again.")
