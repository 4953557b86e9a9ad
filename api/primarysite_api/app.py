"""The application, which `primarysite serve api` runs."""

import gc
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from primarysite.errors import PrimarysiteError
from primarysite.settings import Settings, load_settings
from primarysite.store.database import engine_for
from primarysite_api import audit, classify, jobs, monitoring, oidc, pages, refusals, routes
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
    for module in (monitoring, routes, jobs, audit, classify):
        app.include_router(module.router)
    pages.install(app)
    app.add_exception_handler(PrimarysiteError, refusals.refuse)
    app.add_exception_handler(RequestValidationError, refusals.refuse_invalid)
    app.add_middleware(ReadsTakeTurns)
    app.add_middleware(monitoring.RequestLog)
    gc.freeze()  # Or each full collection walks all of the libraries, while every request waits.
    return app
