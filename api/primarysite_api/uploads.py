"""A request's files. Declared as parameters, they would be read before the token and the size are checked."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile

_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_FORM = {"type": "object", "properties": {"files": _FILES}, "required": ["files"]}
OPENAPI = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}


@asynccontextmanager
async def received(request: Request, largest_mb: int, most_files: int) -> AsyncIterator[list[UploadFile]]:
    length = request.headers.get("content-length", "")
    if not length.isdecimal():
        raise HTTPException(411, "Send a Content-Length.")
    if int(length) > largest_mb * 2**20:
        raise HTTPException(413, f"Send at most {largest_mb:,} MB, or use `primarysite ingest`.")
    async with request.form(max_files=most_files, max_fields=0) as form:
        files = [value for _, value in form.multi_items() if isinstance(value, UploadFile)]
        if not files:
            raise HTTPException(400, "Send files as multipart/form-data: curl -F files=@tumour.maf")
        yield files
