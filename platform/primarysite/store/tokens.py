"""The API's bearer tokens."""

import hashlib
import secrets
from typing import Any

from sqlalchemy import Connection, func, select, update
from sqlalchemy.dialects.postgresql import insert

from primarysite.errors import NotFoundError, PrimarysiteError
from primarysite.store.names import check_name
from primarysite.store.tables.access import Token
from primarysite.wording import quoted

_IS_LIVE = Token.revoked_at.is_(None)


def _hashed(secret: str) -> bytes:
    # 256 random bits need no slow hash.
    return hashlib.sha256(secret.encode()).digest()


def create(connection: Connection, name: str) -> str:
    secret = f"ps_{secrets.token_urlsafe(32)}"
    statement = insert(Token).values(name=check_name(name, "token"), secret_hash=_hashed(secret))
    if connection.scalar(statement.on_conflict_do_nothing().returning(Token.id)) is None:
        raise PrimarysiteError(f"There is already a token {quoted(name)}. Revoke it, or choose another name.")
    return secret


def revoke(connection: Connection, name: str) -> None:
    statement = update(Token).where(Token.name == name, _IS_LIVE).values(revoked_at=func.now())
    if not connection.execute(statement).rowcount:
        raise NotFoundError(f"There is no token {quoted(name)}.")


def live(connection: Connection) -> list[dict[str, Any]]:
    rows = connection.execute(select(Token.name, Token.created_at).where(_IS_LIVE).order_by(Token.name))
    return [row._asdict() for row in rows]


def sign_in(connection: Connection, secret: str) -> bool:
    """For the rest of the transaction, the views show only what this token may see."""
    principal = func.set_config("primarysite.principal", func.concat("token:", Token.id), True)
    return (
        connection.scalar(select(principal).where(Token.secret_hash == _hashed(secret), _IS_LIVE)) is not None
    )
