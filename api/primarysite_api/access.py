"""Every route under /v1 reads through a connection that a token has signed in to."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import Connection

from primarysite.store import tokens
from primarysite.store.database import transaction

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def _unauthorized() -> HTTPException:
    detail = "Send the header 'Authorization: Bearer TOKEN'. `primarysite token create NAME` makes a token."
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


async def _opener(request: Request, bearer: Bearer) -> Callable[[], AbstractContextManager[Connection]]:
    """The route opens the connection in its own thread, so none is held while waiting for a thread."""
    if bearer is None:
        raise _unauthorized()

    @contextmanager
    def signed_in() -> Iterator[Connection]:
        with transaction(request.app.state.engine) as connection:
            if not tokens.sign_in(connection, bearer.credentials):
                raise _unauthorized()
            yield connection

    return signed_in


SignedIn = Annotated[Callable[[], AbstractContextManager[Connection]], Depends(_opener)]
