"""The API's bearer tokens."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from primarysite.errors import NotFoundError, PrimarysiteError
from primarysite.store.database import actor_of
from primarysite.store.installation import console_login
from primarysite.store.names import check_name
from primarysite.store.tables.access import ROLES, Token
from primarysite.wording import quoted

PREFIX = "ps_"
LINK_LASTS = timedelta(minutes=5)
VISIT_LASTS = timedelta(hours=12)

_IS_VISIT = Token.name.startswith("visit:")  # No name that a user gives has a colon.
_IS_LIVE = Token.revoked_at.is_(None) & (Token.expires_at.is_(None) | (Token.expires_at > func.now()))


@dataclass(frozen=True)
class Identity:
    actor: str
    """As the audit log names them."""
    principal: str
    """As grants name them. A token goes by its id, so a later one of the same name inherits nothing."""
    role: str

    def may(self, role: str) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


def _new_secret() -> str:
    return PREFIX + secrets.token_urlsafe(32)


def _hashed(secret: str) -> bytes:
    # 256 random bits need no slow hash.
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def create(connection: Connection, name: str, role: str = "read", expires_at: datetime | None = None) -> str:
    check_name(name, "token")
    has_expired = Token.revoked_at.is_(None) & (Token.expires_at <= func.now())
    connection.execute(
        update(Token).where(Token.name == name, has_expired).values(revoked_at=Token.expires_at)
    )
    secret = _new_secret()
    statement = insert(Token).values(name=name, secret_hash=_hashed(secret), role=role, expires_at=expires_at)
    if connection.scalar(statement.on_conflict_do_nothing().returning(Token.id)) is None:
        raise PrimarysiteError(f"There is already a token {quoted(name)}. Revoke it, or choose another name.")
    return secret


def revoke(connection: Connection, name: str) -> None:
    statement = update(Token).where(Token.name == name, Token.revoked_at.is_(None))
    if not connection.execute(statement.values(revoked_at=func.now())).rowcount:
        raise NotFoundError(f"There is no token {quoted(name)}.")


def live(connection: Connection) -> list[dict[str, Any]]:
    shown = select(Token.name, Token.role, Token.created_at, Token.expires_at)
    return [
        row._asdict() for row in connection.execute(shown.where(_IS_LIVE, ~_IS_VISIT).order_by(Token.name))
    ]


def principals(connection: Connection) -> dict[str, str]:
    """Of the tokens in force, by name."""
    return {
        row.name: f"token:{row.id}"
        for row in connection.execute(select(Token.id, Token.name).where(_IS_LIVE, ~_IS_VISIT))
    }


def identify(connection: Connection, secret: str) -> Identity | None:
    query = select(Token.id, Token.name, Token.role, _IS_VISIT.label("is_visit")).where(
        Token.secret_hash == _hashed(secret), _IS_LIVE
    )
    token = connection.execute(query).first()
    if token and token.is_visit:
        return Identity(token.name.split(":", 2)[2], console_login(connection), token.role)
    return Identity(f"token:{token.name}", f"token:{token.id}", token.role) if token else None


def _link_hash(code: str) -> bytes:
    # Not the tokens' hash, so a code is no token.
    return hashlib.sha3_256(code.encode(errors="replace")).digest()


def create_link(connection: Connection) -> str:
    """A code for a URL. Browsers and proxies remember URLs, so it works once, and not for long."""
    connection.execute(delete(Token).where(_IS_VISIT, ~_IS_LIVE))
    code = secrets.token_urlsafe(32)
    link = {"name": f"visit:{secrets.token_hex(8)}:{actor_of(connection)}", "secret_hash": _link_hash(code)}
    connection.execute(insert(Token).values(**link, expires_at=func.now() + LINK_LASTS))
    return code


def redeem_link(connection: Connection, code: str) -> str | None:
    """A read token, in exchange for the code."""
    secret = _new_secret()
    statement = update(Token).where(Token.secret_hash == _link_hash(code), _IS_LIVE)
    renewed = statement.values(secret_hash=_hashed(secret), expires_at=func.now() + VISIT_LASTS)
    return secret if connection.execute(renewed).rowcount else None


def end_visit(connection: Connection, secret: str) -> None:
    connection.execute(delete(Token).where(_IS_VISIT, Token.secret_hash == _hashed(secret)))
