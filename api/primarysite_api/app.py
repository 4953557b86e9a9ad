"""The application, which `primarysite serve api` runs."""

import gc
import json
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from primarysite.errors import NotFoundError, PrimarysiteError
from primarysite.settings import Settings, load_settings
from primarysite.store.database import SchemaError, UnreachableError, engine_for
from primarysite_api import audit, classify, jobs, monitoring, oidc, pages, routes
from primarysite_api.turns import ReadsTakeTurns


def create_app(settings: Settings | None = None) -> FastAPI:
    app = FastAPI(
        title="primarysite",
        version=version("primarysite"),
        summary="Cohorts, models and stored predictions. For research; not a diagnostic device.",
        # These pages would load scripts from other hosts.
        docs_url=None,
        redoc_url=None,
    )
    app.state.settings = settings = settings or load_settings()
    oidc.check_settings(settings)
    app.state.engine = engine_for(settings.database())
    app.state.limiter = MovingWindowRateLimiter(MemoryStorage())
    app.include_router(monitoring.router)
    app.include_router(routes.router)
    app.include_router(jobs.router)
    app.include_router(audit.router)
    app.include_router(classify.router)
    pages.install(app)
    app.add_exception_handler(PrimarysiteError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse_request)
    app.add_middleware(ReadsTakeTurns)
    app.add_middleware(monitoring.RequestLog)
    gc.freeze()  # Or each full collection walks all of the libraries, while every request waits.
    return app


def _refuse_request(request: Request, error: Exception) -> Response:
    """Without echoing the input, which JSON may be unable to hold."""
    assert isinstance(error, RequestValidationError)
    faults = [{key: fault[key] for key in ("type", "loc", "msg")} for fault in error.errors()]
    return Response(json.dumps({"detail": faults}), 422, media_type="application/json")


def _refuse(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, UnreachableError):
        return JSONResponse({"detail": "The database is not available. Try again shortly."}, 503)
    if isinstance(error, SchemaError):
        return JSONResponse({"detail": str(error)}, 503)
    return JSONResponse({"detail": str(error)}, 404 if isinstance(error, NotFoundError) else 400)
