"""The application: `uvicorn --factory primarysite_api.app:create_app`."""

from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from primarysite.errors import NotFoundError, PrimarysiteError
from primarysite.settings import Settings, load_settings
from primarysite.store.database import SchemaError, UnreachableError, engine_for
from primarysite_api import classify, routes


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
    app.state.engine = engine_for(settings.database())
    app.include_router(routes.router)
    app.include_router(classify.router)
    app.add_exception_handler(PrimarysiteError, _refuse)

    @app.get("/healthz", summary="Whether the API is running. Needs no token.")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    return app


def _refuse(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, UnreachableError):
        return JSONResponse({"detail": "The database is not available. Try again shortly."}, 503)
    if isinstance(error, SchemaError):
        return JSONResponse({"detail": str(error)}, 503)
    return JSONResponse({"detail": str(error)}, 404 if isinstance(error, NotFoundError) else 400)
