"""Publish a release that needs no file: an earlier one again, or the current one under new corrections."""

from sqlalchemy import Connection

from primarysite.jobs.context import Context, Publish
from primarysite.store import history, publishing, releases
from primarysite.store.tables.base import Json


def run(job: Context) -> Publish:
    dataset = job.parameters["dataset"]

    def publish(connection: Connection) -> Json:
        if "to" in job.parameters:
            delivery = history.restoring(connection, dataset, job.parameters["to"])
        elif current := releases.current(connection, job.parameters["dataset_id"]):
            delivery = publishing.Delivery([], {}, {}, current.gene_reference)
        else:
            return {"dataset": dataset, "release": None, "is_new_release": False}
        published = publish_draft(
            connection, dataset, publishing.Draft(connection, dataset, delivery), job.job_id
        )
        return published | {"reverted_to": job.parameters.get("to")}

    return publish


def publish_draft(connection: Connection, dataset: str, draft: publishing.Draft, job_id: int) -> Json:
    """With its differences."""
    result = draft.publish(job_id)
    return result | {
        "difference": history.counts(connection, dataset, result["release"])
        if result["is_new_release"]
        else {},
        "unlabelled": sum(not row["cancer_type"] for row in draft.facts.values() if row["is_tumour"]),
    }
