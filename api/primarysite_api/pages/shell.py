"""What every page shares: templates, headers, and what happens when it cannot be shown."""

from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import ChoiceLoader, PackageLoader
from starlette.exceptions import HTTPException

from primarysite.errors import PrimarysiteError
from primarysite.reports import html
from primarysite_api.access import NotSignedInError
from primarysite_api.refusals import explained

_HEADERS = {
    # Bars take their lengths from style attributes.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def address(path: str, /, **query: Any) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{path}?{given}" if given else path


assert html.templates.loader
templates = html.templates.overlay(loader=ChoiceLoader([PackageLoader(__package__), html.templates.loader]))


def render(request: Request, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    def here(**changes: Any) -> str:
        """This page's address, with some of its query changed."""
        return address("", **dict(request.query_params) | {"page": None} | changes) or "?"

    shared = {
        "request": request,
        "here": here,
        "address": address,
        "who": getattr(request.state, "actor", None),
    }
    return HTMLResponse(templates.get_template(template).render(shared | context), status)


class _PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            try:
                if (
                    request.method == "POST"
                    and request.headers.get("sec-fetch-site", "same-origin") != "same-origin"
                ):
                    raise HTTPException(403, "Another site sent this request.")
                response = await handle(request)
            except (HTTPException, PrimarysiteError, RequestValidationError) as error:
                response = _refusal(request, error)
            response.headers.update(_HEADERS | dict(response.headers))
            return response

        return guarded


def new_router() -> APIRouter:
    return APIRouter(route_class=_PageRoute)


async def no_such_page(request: Request, error: Exception) -> Response:
    """A browser gets a page, and a program JSON."""
    assert isinstance(error, HTTPException)
    if "text/html" not in request.headers.get("accept", ""):
        return await http_exception_handler(request, error)
    response = _refusal(request, HTTPException(404, "There is no such page."))
    response.headers.update(_HEADERS)
    return response


def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, NotSignedInError) and request.method == "GET":
        wanted = f"{request.url.path}?{request.url.query}".removesuffix("?")
        return RedirectResponse(address("/sign-in", next=wanted), 303)
    status, message = _explained(error)
    if request.method == "POST":
        return JSONResponse({"detail": message}, status)
    return render(
        request, "refusal.html", status, title=HTTPStatus(status).phrase.capitalize(), message=message
    )


def _explained(error: Exception) -> tuple[int, str]:
    match error:
        case NotSignedInError():
            return 401, "You are no longer signed in. Reload the page."
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            return 400, " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
    return explained(error)
