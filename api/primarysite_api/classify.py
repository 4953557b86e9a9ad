"""POST /v1/classify: files in, calls out. Nothing is stored."""

import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from primarysite.formats.files import InputFile
from primarysite.formats.options import ReadOptions
from primarysite.models.prior import parse_prior
from primarysite.store import models, reference
from primarysite_api import schemas
from primarysite_api.access import SignedIn

if TYPE_CHECKING:
    from primarysite.models.bundle import Bundle

LARGEST_UPLOAD = 256 * 2**20
MOST_FILES = 200
_BUNDLES_KEPT = 4
_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_BODY = {
    "multipart/form-data": {
        "schema": {"type": "object", "properties": {"files": _FILES}, "required": ["files"]}
    }
}

router = APIRouter(
    prefix="/v1", responses={code: {"model": schemas.Fault} for code in (400, 401, 404, 411, 413, 503)}
)
_bundles: dict[str, "Bundle"] = {}


@router.post(
    "/classify",
    response_model=list[schemas.Call],
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def classify(
    request: Request, signed_in: SignedIn, query: Annotated[schemas.ClassifyOptions, Query()]
) -> Any:
    """Classify the tumours in the uploaded files, as `primarysite classify` does."""
    # Declaring the files as parameters would read them before the token and the size are checked.
    bundle, panels = await run_in_threadpool(_model_and_panels, signed_in, query.model)
    length = request.headers.get("content-length", "")
    if not length.isdecimal():
        raise HTTPException(411, "Send a Content-Length.")
    if int(length) > LARGEST_UPLOAD:
        raise HTTPException(413, f"Send at most {LARGEST_UPLOAD // 2**20} MB, or use `primarysite ingest`.")
    async with request.form(max_files=MOST_FILES, max_fields=0) as form:
        uploads = [value for _, value in form.multi_items() if isinstance(value, UploadFile)]
        if not uploads:
            raise HTTPException(400, "Send files as multipart/form-data: curl -F files=@tumour.maf")
        return await run_in_threadpool(_classify, bundle, panels, uploads, query)


def _model_and_panels(signed_in: SignedIn, model: str | None) -> tuple["Bundle", dict[str, frozenset[str]]]:
    from primarysite.models.bundle import Bundle, starter

    with signed_in() as connection:
        panels = reference.panels(connection)
        if model is None:
            return starter(), panels
        version = models.version_named(connection, model)
        if (bundle := _bundles.get(version.bundle_key)) is None:
            if len(_bundles) >= _BUNDLES_KEPT:
                _bundles.clear()
            bundle = _bundles[version.bundle_key] = Bundle.from_bytes(
                models.bundle_bytes(connection, version), model
            )
        return bundle, panels


def _classify(
    bundle: "Bundle",
    panels: dict[str, frozenset[str]],
    uploads: list[UploadFile],
    query: schemas.ClassifyOptions,
) -> list[dict[str, Any]]:
    from primarysite.models.classify import classify_files

    options = ReadOptions.parse(query.kind, query.build, query.unit, query.panel, query.sex, query.sample)
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for number, upload in enumerate(uploads):
            files.append(InputFile(Path(folder, str(number)), upload.filename or f"file {number + 1}"))
            with files[-1].path.open("wb") as copy:
                shutil.copyfileobj(upload.file, copy)
        calls, _ = classify_files(
            bundle, files, options, parse_prior(query.types, query.prior), panels=panels
        )
    return calls
