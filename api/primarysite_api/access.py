"""Who is calling. A route names the role that it needs, and gets connections that see what the caller may."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import Connection, Engine

from primarysite.store import tokens
from primarysite.store.database import engine_as, transaction
from primarysite.store.tokens import Identity
from primarysite_api import oidc

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


class NotSignedInError(HTTPException):
    def __init__(self) -> None:
        detail = (
            "Send the header 'Authorization: Bearer TOKEN', with a token that is in force. "
            "`primarysite token create NAME` makes one."
        )
        super().__init__(401, detail, {"WWW-Authenticate": "Bearer"})


@dataclass(frozen=True)
class Caller:
    """`with caller() as connection` opens a transaction, so none is held while a route waits for a thread."""

    identity: Identity
    engine: Engine

    def __call__(self) -> AbstractContextManager[Connection]:
        return transaction(self.engine)


def identify(request: Request, secret: str | None) -> Identity | None:
    if not secret:
        return None
    if not secret.startswith(tokens.PREFIX):
        return oidc.identify(request.app.state.settings, secret)
    with transaction(request.app.state.engine) as connection:
        return tokens.identify(connection, secret)


def _caller(request: Request, secret: str | None, role: str) -> Caller:
    identity = identify(request, secret)
    if identity is None:
        raise NotSignedInError
    request.state.actor = identity.actor
    if not identity.may(role):
        raise HTTPException(403, f"This needs the role {role}, and the token has {identity.role}.")
    engine = engine_as(
        request.app.state.engine, identity.actor, identity.principal, reads_only=role == "read"
    )
    return Caller(identity, engine)


def _needs(role: str) -> Callable[[Request, Bearer], Caller]:
    def caller(request: Request, bearer: Bearer) -> Caller:
        return _caller(request, bearer.credentials if bearer else None, role)

    return caller


def _visitor(request: Request, bearer: Bearer) -> Caller:
    """A cookie can only read, so a request that another site forges can change nothing."""
    return _caller(request, bearer.credentials if bearer else request.cookies.get(_cookie(request)), "read")


def _cookie(request: Request) -> str:
    # Browsers share cookies between a host's ports, where other installations may be.
    return f"primarysite_{request.url.port or ''}"


def set_cookie(request: Request, response: Response, secret: str) -> None:
    """The cookie is the token, so it ends when that does."""
    is_https = request.url.scheme == "https"
    response.set_cookie(_cookie(request), secret, secure=is_https, httponly=True, samesite="lax")


def sign_out(request: Request, response: Response) -> None:
    """Ends a visit that `primarysite open` began. A token that was pasted stays in force."""
    with transaction(request.app.state.engine) as connection:
        tokens.end_visit(connection, request.cookies.get(_cookie(request), ""))
    response.delete_cookie(_cookie(request))


SignedIn = Annotated[Caller, Depends(_needs("read"))]
Submitter = Annotated[Caller, Depends(_needs("submit"))]
Admin = Annotated[Caller, Depends(_needs("admin"))]
Visitor = Annotated[Caller, Depends(_visitor)]
