"""Read files, store the assays that are new, and publish a release."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, FromClause

from primarysite.errors import InputError
from primarysite.formats.files import InputFile
from primarysite.formats.intake import Intake, read_files
from primarysite.formats.options import ReadOptions
from primarysite.genome.genes import packaged_genes
from primarysite.jobs.context import Context, Publish
from primarysite.measurements import Assay, Kind, in_batches
from primarysite.parallel import ordered_map
from primarysite.store import assays, blobs, bulk, jobs, releases
from primarysite.store.database import transaction
from primarysite.store.tables import data
from primarysite.store.tables.base import Json
from primarysite.store.tables.blobs import uploads


def run(job: Context) -> Publish:
    given = job.parameters
    options, genes = ReadOptions(**given["options"]), packaged_genes()
    with (
        _files(job) as files,
        read_files(files, options, job.settings.scratch(), job.progress, genes) as intake,
    ):
        intake.require_valid()
        stored = _store(job, intake)
    delivery = releases.Delivery(stored, intake.samples, intake.patients, genes.version, **given["release"])
    report = intake.report()
    report["not_read"] |= given["not_sent"]

    def publish(connection: Connection) -> Json:
        published = releases.publish(connection, given["dataset"], delivery, job.job_id)
        return {"dataset": given["dataset"], **published, **report}

    return publish


@contextmanager
def _files(job: Context) -> Iterator[list[InputFile]]:
    with tempfile.TemporaryDirectory(dir=job.settings.scratch(), prefix=f"job-{job.job_id}-") as folder:
        files = []
        for position, file in enumerate(job.parameters["files"]):
            path = Path(file["path"] or Path(folder, str(position)))
            if not file["path"]:
                job.progress("fetching", position / len(job.parameters["files"]))
                _fetch(job, position, path, file["name"])
            elif not path.is_file():
                raise InputError(file["name"], "is gone. Files must stay in place until their job has ended.")
            files.append(InputFile(path, file["name"], file["is_named"]))
        yield files


def _fetch(job: Context, position: int, path: Path, name: str) -> None:
    with transaction(job.engine) as connection, path.open("wb") as stream:
        if not blobs.read_into(connection, uploads, jobs.upload_key(job.job_id, position), stream):
            raise InputError(name, "was uploaded too long ago, and is gone. Ingest it again.")


def _store(job: Context, intake: Intake) -> list[Assay]:
    def store(batch: list[Assay]) -> list[Assay]:
        return assays.store_rows(job.engine, job.parameters["dataset_id"], batch, intake.rows(batch))

    batches = [batch for kind in Kind for batch in in_batches(a for a in intake.assays if a.kind == kind)]
    stored: list[Assay] = []
    for done, batch in enumerate(ordered_map(store, batches), 1):
        stored += batch
        job.progress("storing", done / len(batches))

    added = Counter({data.Assay.__table__: len(stored)})
    for assay in stored:
        added[assays.TABLES[assay.kind]] += assay.size

    def analyze(table: FromClause) -> None:
        with transaction(job.engine) as connection:
            bulk.analyze_if_grown(connection, table, added[table])

    list(ordered_map(analyze, added))
    return stored
