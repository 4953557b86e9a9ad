"""Submitting, watching, cancelling and retrying jobs."""

import asyncio
import math
import time
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, HTTPException, Path, Query, Request, Response
from limits import RateLimitItemPerMinute
from starlette.concurrency import run_in_threadpool

from primarysite.jobs.submit import Client, Upload
from primarysite.store import jobs
from primarysite.store.tables.jobs import LIVE_STATES
from primarysite_api import schemas
from primarysite_api.access import Caller, SignedIn, Submitter
from primarysite_api.job_requests import IngestOptions, JobRequest
from primarysite_api.uploads import OPENAPI, received

MOST_FILES = 1000
_LARGEST_REQUEST = 64 * 2**10
_LOOK_SECONDS = 0.25

JobId = Annotated[int, Path(ge=1, lt=2**31)]

router = APIRouter(prefix="/v1", responses=schemas.faults(400, 401, 403, 404, 413, 429, 503))


def _client(request: Request, caller: Submitter) -> Client:
    """For a caller who is within the limits."""
    settings, limiter = request.app.state.settings, request.app.state.limiter
    rate = RateLimitItemPerMinute(settings.submissions_per_minute)
    if not limiter.hit(rate, caller.identity.principal):
        seconds = math.ceil(
            limiter.get_window_stats(rate, caller.identity.principal).reset_time - time.time()
        )
        raise HTTPException(
            429, f"Submit at most {rate.amount} a minute.", {"Retry-After": str(max(seconds, 1))}
        )
    with caller() as connection:
        live = jobs.count_live(connection, caller.identity.actor)
    if live >= settings.live_jobs_per_caller:
        raise HTTPException(
            429, f"{live} of your jobs have not ended. Wait, or cancel some.", {"Retry-After": "60"}
        )
    return Client(settings, caller.engine)


Queue = Annotated[Client, Depends(_client)]


def _read(caller: Caller, job_id: int) -> dict[str, Any]:
    with caller() as connection:
        return jobs.get(connection, job_id)


def _accepted(reader: Caller, job_id: int, response: Response) -> dict[str, Any]:
    response.headers["Location"] = f"/v1/jobs/{job_id}"
    return _read(reader, job_id)


@router.post("/jobs", status_code=202, response_model=schemas.JobDetail, max_body_size=_LARGEST_REQUEST)
def submit(client: Queue, reader: SignedIn, job: Annotated[JobRequest, Body()], response: Response) -> Any:
    """Queue a job. Needs the role submit."""
    return _accepted(reader, job.submit(client), response)


@router.post(
    "/ingest",
    status_code=202,
    response_model=schemas.JobDetail,
    responses=schemas.faults(411),
    openapi_extra=OPENAPI,
)
async def ingest(
    request: Request,
    client: Queue,
    reader: SignedIn,
    query: Annotated[IngestOptions, Query()],
    response: Response,
) -> Any:
    """Upload files or archives, and queue their ingest. Needs the role submit."""
    options = query.read_options()
    async with received(request, client.settings.largest_upload_mb, MOST_FILES) as sent:
        job_id = await run_in_threadpool(
            client.ingest,
            [Upload(file.filename or f"file {number}", file.file) for number, file in enumerate(sent, 1)],
            query.dataset,
            options,
            query.replace,
            query.namespace,
            query.patient_pattern,
            query.derive_gene_copy_number,
            query.restricted,
        )
    return await run_in_threadpool(_accepted, reader, job_id, response)


@router.get("/jobs/{job_id}", response_model=schemas.JobDetail)
async def watch(
    reader: SignedIn,
    job_id: JobId,
    wait: Annotated[float, Query(ge=0, le=60, description="Seconds to wait for the job to end.")] = 0,
) -> Any:
    """A job's state and progress, and at the end its result or error."""
    deadline = time.monotonic() + wait
    while True:
        job = await run_in_threadpool(_read, reader, job_id)
        if job["state"] not in LIVE_STATES or time.monotonic() >= deadline:
            return job
        await asyncio.sleep(_LOOK_SECONDS)


def _require_own(reader: Caller, job_id: int) -> None:
    submitter = _read(reader, job_id)["submitted_by"]
    if submitter != reader.identity.actor and not reader.identity.may("admin"):
        raise HTTPException(403, "Another caller submitted this job, so this needs the role admin.")


@router.post("/jobs/{job_id}/cancel", response_model=schemas.JobDetail)
def cancel(caller: Submitter, reader: SignedIn, job_id: JobId) -> Any:
    """Stop one's own job; with the role admin, anyone's. Nothing that it did becomes visible."""
    _require_own(reader, job_id)
    with caller() as connection:
        jobs.cancel(connection, job_id)
    return _read(reader, job_id)


@router.post("/jobs/{job_id}/retry", status_code=202, response_model=schemas.JobDetail)
def retry(client: Queue, reader: SignedIn, job_id: JobId, response: Response) -> Any:
    """Run one's own failed or cancelled job again; with the role admin, anyone's."""
    _require_own(reader, job_id)
    return _accepted(reader, client.retry(job_id), response)
