"""POST /v1/classify: files in, calls out. Nothing is stored."""

import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from primarysite.formats.files import InputFile
from primarysite.models.prior import parse_prior
from primarysite.store import blobs, models, reference, reporting
from primarysite_api import schemas
from primarysite_api.access import Caller, SignedIn
from primarysite_api.uploads import OPENAPI, received

if TYPE_CHECKING:
    from primarysite.formats.intake import Intake
    from primarysite.models.bundle import Bundle

Work = Callable[["Chosen", "Intake", Mapping[str, float]], Any]

LARGEST_UPLOAD = 256 * 2**20
MOST_FILES = 200
_BUNDLES_KEPT = 4

router = APIRouter(prefix="/v1", responses=schemas.faults(400, 401, 404, 411, 413, 503))
_bundles: dict[str, "Bundle"] = {}


@dataclass(frozen=True)
class Chosen:
    bundle: "Bundle"
    panels: dict[str, frozenset[str]]
    shows_scores: bool = True
    """Not if they count the tumours of a cohort that is hidden from the caller."""


@router.post(
    "/classify",
    response_model=list[schemas.Call],
    openapi_extra=OPENAPI,
)
async def classify(
    request: Request, signed_in: SignedIn, query: Annotated[schemas.ClassifyOptions, Query()]
) -> Any:
    """Classify the tumours in the uploaded files, as `primarysite classify` does."""
    return await classified(request, signed_in, query, _calls)


def _calls(chosen: Chosen, intake: "Intake", prior: Mapping[str, float]) -> list[dict[str, Any]]:
    from primarysite.models.classify import classify_intake

    _, calls = classify_intake(chosen.bundle, intake, prior)
    return calls if chosen.shows_scores else [call | {"track_record": None} for call in calls]


async def classified(request: Request, caller: Caller, query: schemas.ClassifyOptions, work: Work) -> Any:
    """What `work` makes of the request's files."""
    chosen = await run_in_threadpool(_chosen, caller, query.model)
    async with received(request, LARGEST_UPLOAD // 2**20, MOST_FILES) as uploads:
        return await run_in_threadpool(_classify, chosen, uploads, query, work)


def _chosen(caller: Caller, model: str | None) -> Chosen:
    from primarysite.models.bundle import Bundle, starter

    with caller() as connection:
        panels = reference.panels(connection)
        if model is None:
            return Chosen(starter(), panels)
        version = models.version_named(connection, model)
        blobs.require_bundle(connection, version.bundle_key)  # An erasure may have withdrawn the kept one.
        if (bundle := _bundles.get(version.bundle_key)) is None:
            if len(_bundles) >= _BUNDLES_KEPT:
                _bundles.clear()
            bundle = _bundles[version.bundle_key] = Bundle.from_bytes(
                models.bundle_bytes(connection, version), model
            )
        return Chosen(bundle, panels, reporting.shows_scores(connection, version.id))


def _classify(
    chosen: Chosen,
    uploads: list[UploadFile],
    query: schemas.ClassifyOptions,
    work: Work,
) -> Any:
    from primarysite.formats.intake import read_files

    options = query.read_options()
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for number, upload in enumerate(uploads):
            files.append(InputFile(Path(folder, str(number)), upload.filename or f"file {number + 1}"))
            with files[-1].path.open("wb") as copy:
                shutil.copyfileobj(upload.file, copy)
        with read_files(files, options, known_panels=chosen.panels) as intake:
            return work(chosen, intake, parse_prior(query.types, query.prior))
