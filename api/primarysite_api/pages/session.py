"""Signing in and out, and the two files that every page loads."""

import re
from typing import Literal

from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool

from primarysite.store import tokens
from primarysite.store.database import transaction
from primarysite_api import access
from primarysite_api.pages.shell import new_router, render, templates

router = new_router()

_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")
_LONGEST_SECRET = 4000
"""A browser keeps no larger cookie."""


@router.get("/static/pages.{ending}")
def static(ending: Literal["css", "js"]) -> Response:
    return Response(
        templates.get_template(f"pages.{ending}").render(),
        media_type={"css": "text/css", "js": "text/javascript"}[ending],
        headers={"Cache-Control": "max-age=300"},
    )


@router.get("/sign-in")
def sign_in_page(request: Request, next: str = "/") -> Response:
    return render(request, "sign_in.html", next=next if _OWN_PAGE.fullmatch(next) else "/")


@router.post("/sign-in", max_body_size=_LONGEST_SECRET)
async def sign_in(request: Request) -> Response:
    """The body is a token, or the code in a link from `primarysite open`."""
    body = await request.body()
    return await run_in_threadpool(_sign_in, request, body.decode(errors="replace").strip())


def _sign_in(request: Request, given: str) -> Response:
    with transaction(request.app.state.engine) as connection:
        secret = tokens.redeem_link(connection, given) or given
    if not access.identify(request, secret):
        raise HTTPException(401, "That link or token is not in force. A link works only once.")
    response = Response(status_code=204)
    access.set_cookie(request, response, secret)
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    response = RedirectResponse("/sign-in", 303)
    access.sign_out(request, response)
    return response
