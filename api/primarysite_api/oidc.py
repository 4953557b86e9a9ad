"""Tokens that an institute's OpenID Connect provider has signed."""

import logging
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx
import jwt
from fastapi import HTTPException

from primarysite.errors import PrimarysiteError
from primarysite.measurements import is_usable_id
from primarysite.settings import Settings
from primarysite.store.tables.access import ROLES
from primarysite.store.tokens import Identity

# No HMAC: whoever can check such a signature can make one.
_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_TIMEOUT_SECONDS = 5
_CLOCKS_DIFFER_SECONDS = 30

log = logging.getLogger(__name__)


def check_settings(settings: Settings) -> None:
    if settings.oidc_issuer and not _is_secure(settings.oidc_issuer):
        raise PrimarysiteError("PRIMARYSITE_OIDC_ISSUER must begin with https://.")
    if bool(settings.oidc_issuer) != bool(settings.oidc_audience):
        raise PrimarysiteError(
            "Set both PRIMARYSITE_OIDC_ISSUER and PRIMARYSITE_OIDC_AUDIENCE. Without an audience, a token "
            "that was meant for any other program would do."
        )


def _is_secure(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" or (
        parts.scheme == "http" and parts.hostname in ("127.0.0.1", "::1", "localhost")
    )


@cache
def _provider(issuer: str) -> tuple[str, jwt.PyJWKClient]:
    """Its name as its tokens spell it, and its keys."""
    base = issuer.rstrip("/")
    found = (
        httpx.get(f"{base}/.well-known/openid-configuration", timeout=_TIMEOUT_SECONDS)
        .raise_for_status()
        .json()
    )
    if found["issuer"].rstrip("/") != base or not _is_secure(found["jwks_uri"]):
        raise ValueError("its configuration names another issuer, or keys that are not behind https")
    return found["issuer"], jwt.PyJWKClient(found["jwks_uri"], timeout=_TIMEOUT_SECONDS)


def identify(settings: Settings, token: str) -> Identity | None:
    if (
        not settings.oidc_issuer
        or (claims := _verified(settings.oidc_issuer, settings.oidc_audience, token)) is None
    ):
        return None
    held = _values(claims, settings.oidc_roles_claim)
    roles = [role for role in ROLES if getattr(settings, f"oidc_{role}") in held]
    if not roles:
        # All of an institute's staff can sign in, and few of them may read genomes.
        raise HTTPException(403, f"The token's claim {settings.oidc_roles_claim} lacks {settings.oidc_read}.")
    return Identity(f"oidc:{claims['sub']}", f"oidc:{claims['sub']}", roles[-1])


def _verified(issuer: str, audience: str | None, token: str) -> dict[str, Any] | None:
    try:
        key_id = jwt.get_unverified_header(token).get("kid", "")
    except jwt.PyJWTError:
        return None
    try:
        name, keys = _provider(issuer)
        keys.get_signing_keys()
    except (httpx.HTTPError, jwt.PyJWTError, KeyError, ValueError) as error:
        log.warning("Cannot get the keys of the OpenID Connect provider (%s).", error)
        raise HTTPException(503, "The identity provider is not available. Try again shortly.") from None
    try:
        key = keys.get_signing_key(key_id)
        options: Any = {"require": ["exp", "sub"]}
        claims = jwt.decode(
            token,
            key.key,
            _ALGORITHMS,
            options,
            audience=audience,
            issuer=name,
            leeway=_CLOCKS_DIFFER_SECONDS,
        )
    except (jwt.PyJWTError, TypeError) as error:  # The latter if the algorithm is for another kind of key.
        log.info("Refused an OpenID Connect token: %s.", type(error).__name__)
        return None
    return claims if is_usable_id(claims["sub"]) else None


def _values(claims: dict[str, Any], claim: str) -> list[Any]:
    """A name may be a URL, or a path such as realm_access.roles. A string is a list as `scope` writes one."""
    found: Any = claims
    for part in [claim] if claim in claims else claim.split("."):
        found = found.get(part) if isinstance(found, dict) else None
    return [found, *found.split()] if isinstance(found, str) else found if isinstance(found, list) else []
