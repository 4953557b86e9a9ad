"""Tokens of our own, and of an OpenID Connect provider that the tests run on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import anyio
import httpx
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from sqlalchemy import text

from primarysite.errors import PrimarysiteError
from primarysite.store import tokens
from primarysite.store.database import transaction
from primarysite_api.app import create_app
from support import IDH1, maf, refusal, run

KEY = rsa.generate_private_key(65537, 2048)


@pytest.fixture(scope="module")
def issuer():
    class Provider(BaseHTTPRequestHandler):
        def do_GET(self):
            key = jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True) | {
                "kid": "one",
                "use": "sig",
            }
            pages = {
                "/.well-known/openid-configuration": {"issuer": url, "jwks_uri": f"{url}/keys"},
                "/keys": {"keys": [key]},
            }
            self.send_response(200 if self.path in pages else 500)
            self.end_headers()
            self.wfile.write(json.dumps(pages.get(self.path)).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Provider) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield url
        server.shutdown()


def getter(platform, **settings):
    app = create_app(platform.model_copy(update=settings))

    async def get(token, route):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://test") as client:
            return await client.get(f"/v1/{route}", headers={"Authorization": f"Bearer {token}"})

    return lambda token, route="releases": anyio.run(get, token, route)


@pytest.fixture(scope="module")
def get(platform, issuer):
    return getter(platform, oidc_issuer=issuer, oidc_audience="primarysite")


@pytest.fixture
def signed(issuer):
    def signed(key=KEY, algorithm="RS256", kid="one", **changes):
        claims = {
            "iss": issuer,
            "aud": "primarysite",
            "sub": "u1",
            "exp": time.time() + 600,
            "roles": ["primarysite-read"],
        }
        claims = {name: value for name, value in (claims | changes).items() if value is not None}
        return jwt.encode(claims, key, algorithm, {"kid": kid})

    return signed


def test_a_token_ends_when_it_expires_and_frees_its_name(get, engine, name):
    token = run("token", "create", name, "--expires", "1h")["token"]
    assert get(token).status_code == 200
    with engine.begin() as connection:
        connection.execute(
            text("UPDATE store.token SET expires_at = now() WHERE name = :name"), {"name": name}
        )
    assert get(token).status_code == 401
    assert name not in [own["name"] for own in run("token", "list")]
    assert get(run("token", "create", name)["token"]).status_code == 200


@pytest.mark.parametrize("when", ["", "soon", "90", "-1d", "2001-01-01", "31/12/2090", "9" * 30 + "d"])
def test_an_expiry_that_is_unclear_or_past_is_refused(platform, name, when):
    assert "--expires" in refusal("token", "create", name, f"--expires={when}")


def test_a_link_works_once_and_is_no_token(get, engine):
    with transaction(engine) as connection:
        code = tokens.create_link(connection)
        assert tokens.identify(connection, code) is None
        secret = tokens.redeem_link(connection, code)
        assert tokens.redeem_link(connection, code) is None
    assert (get(secret).status_code, get(secret, "audit").status_code) == (200, 403)
    with transaction(engine) as connection:
        tokens.end_visit(connection, secret)
    assert get(secret).status_code == 401


def test_the_providers_claim_gives_the_role(get, signed):
    assert [get(signed(), route).status_code for route in ("releases", "audit")] == [200, 403]
    assert get(signed(roles="openid primarysite-admin"), "audit").status_code == 200
    assert [get(signed(roles=roles)).status_code for roles in (None, ["staff"], {"a": 1})] == [403] * 3


def test_the_claim_may_be_nested(platform, issuer, signed):
    get = getter(
        platform,
        oidc_issuer=f"{issuer}/",
        oidc_audience="primarysite",
        oidc_roles_claim="realm.roles",
        oidc_read="lab",
    )
    assert get(signed(realm={"roles": ["lab"]})).status_code == 200


@pytest.mark.parametrize(
    "fault",
    [
        {"exp": 1},
        {"exp": None},
        {"nbf": 2**33},
        {"aud": "another-program"},
        {"aud": None},
        {"iss": "another-issuer"},
        {"sub": None},
        {"sub": "a\0b"},
        {"kid": "unknown"},
        {"key": rsa.generate_private_key(65537, 2048)},
        {"key": ec.generate_private_key(ec.SECP256R1()), "algorithm": "ES256"},
        {"key": "s" * 32, "algorithm": "HS256"},
        {"key": None, "algorithm": "none"},
    ],
)
def test_a_token_that_is_not_the_providers_for_us_and_for_now_is_refused(get, signed, fault):
    assert get(signed(**fault)).status_code == 401


def test_a_subject_can_have_a_grant(get, signed, ingest, name):
    run("dataset", "restrict", name, "--create")
    ingest({"a.maf": maf(f"S1 {IDH1}")})
    run("dataset", "grant", name, "oidc:u1")
    assert [len(get(signed(sub=sub), f"samples?dataset={name}").json()["items"]) for sub in ("u1", "u2")] == [
        1,
        0,
    ]


def test_a_provider_that_is_down_or_unset_lets_nobody_in(platform, issuer, signed):
    assert (
        getter(platform, oidc_issuer=f"{issuer}/down", oidc_audience="primarysite")(signed()).status_code
        == 503
    )
    assert getter(platform)(signed()).status_code == 401
    with pytest.raises(PrimarysiteError, match="PRIMARYSITE_OIDC_AUDIENCE"):
        getter(platform, oidc_issuer=issuer)
