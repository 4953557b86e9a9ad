"""How a fault is answered."""

import json

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from primarysite.errors import NotFoundError
from primarysite.store.database import SchemaError, UnreachableError


def explained(error: Exception) -> tuple[int, str]:
    """The status and message of a `PrimarysiteError`."""
    if isinstance(error, UnreachableError):
        return 503, "The database is not available. Try again shortly."
    if isinstance(error, SchemaError):
        return 503, str(error)
    return 404 if isinstance(error, NotFoundError) else 400, str(error)


def refuse(request: Request, error: Exception) -> Response:
    status, message = explained(error)
    return JSONResponse({"detail": message}, status)


def refuse_invalid(request: Request, error: Exception) -> Response:
    """Without echoing the input, which JSON may be unable to hold."""
    assert isinstance(error, RequestValidationError)
    faults = [{key: fault[key] for key in ("type", "loc", "msg")} for fault in error.errors()]
    return Response(json.dumps({"detail": faults}), 422, media_type="application/json")
