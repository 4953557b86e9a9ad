"""For load balancers and Prometheus, and a log line for each request."""

import logging
import time

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Gauge, Histogram, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from primarysite.jobs import health, presence
from primarysite.store.database import transaction
from primarysite_api import schemas
from primarysite_api.access import SignedIn

router = APIRouter()
log = logging.getLogger("primarysite_api.request")

_requests = CollectorRegistry()
_durations = Histogram(
    "primarysite_request_seconds",
    "Time to answer a request.",
    ["method", "route", "status"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
    registry=_requests,
)
_PROBES = ("/healthz", "/readyz", "/metrics")


@router.get("/healthz")
async def healthz() -> dict[str, str]:
    """Whether the API is running. Needs no token."""
    return {"status": "ok"}


@router.get("/readyz", responses=schemas.faults(503))
def readyz(request: Request) -> dict[str, str]:
    """Whether the database answers, with this release's schema. Redis can be done without. Needs no token."""
    with transaction(request.app.state.engine):
        pass
    has_redis = presence.alive(request.app.state.settings) is not None
    return {"status": "ok", "postgres": "ok", "redis": "ok" if has_redis else "unreachable"}


@router.get(
    "/metrics",
    response_class=Response,
    responses={
        200: {"content": {"text/plain": {}}},
        **schemas.faults(401, 503),
    },
)
def metrics(request: Request, caller: SignedIn) -> Response:
    """In Prometheus's text format."""
    registry = CollectorRegistry()
    for measure in health.measures(request.app.state.settings, caller.engine):
        gauge = Gauge(f"primarysite_{measure.name}", measure.meaning, measure.labels, registry=registry)
        for labels, value in measure.values.items():
            (gauge.labels(*labels) if labels else gauge).set(value)
    return Response(
        generate_latest(registry) + generate_latest(_requests), media_type=CONTENT_TYPE_PLAIN_0_0_4
    )


class RequestLog:
    """By the route's pattern: a path or a query may hold a sample's id."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        began, status = time.perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.app(scope, receive, noting_status)
        finally:
            _note(scope, status, time.perf_counter() - began)


def _note(scope: Scope, status: int, seconds: float) -> None:
    route = getattr(scope.get("route"), "path", "other")
    method = scope["method"] if scope["method"] in ("GET", "POST") else "other"
    _durations.labels(method, route, status).observe(seconds)
    if route not in _PROBES or status != 200:
        about = {"method": method, "route": route, "status": status, "ms": round(1000 * seconds, 1)}
        client = scope.get("client") or [None]
        log.info(
            "Request.", extra=about | {"client": client[0], "actor": scope.get("state", {}).get("actor")}
        )
