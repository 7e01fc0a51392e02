"""The okta-group recipe with its README's OAuth, and oidc-provider as the token service."""

import asyncio
import json
from dataclasses import dataclass

import aiohttp
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from jsonschema import Draft4Validator
from jwt.algorithms import RSAAlgorithm

from tests.peers.proxy import Proxy, proxy_to
from tests.peers.support import node_server, vendor_document
from tests.peers.test_okta_recipe import asks, cannot_be_approved, granted, set_up_okta
from tests.world import until

pytestmark = pytest.mark.long

SCOPES = ["okta.users.read", "okta.groups.manage"]
# With characters that Basic must form-encode.
SECRET = "a client+secret: 100%"


def new_key():
    return rsa.generate_private_key(65537, 2048)


def as_pem(key):
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


def as_jwk(key):
    return RSAAlgorithm.to_jwk(key, as_dict=True) | {"kid": "first"}


@dataclass
class Issuer:
    wire: Proxy
    key: rsa.RSAPrivateKey

    @property
    def tokens(self):
        return [one.answer["access_token"] for one in self.wire.seen if one.status == 200]

    async def is_active(self, token):
        url = f"{self.wire.upstream}/oauth2/v1/introspect"
        form = {"token": token, "client_id": "resource", "client_secret": SECRET}
        async with aiohttp.request("POST", url, data=form, raise_for_status=True) as response:
            return (await response.json())["active"]


@pytest.fixture(scope="module")
async def issuer(tmp_path_factory):
    key = new_key()
    signs = {"token_endpoint_auth_method": "private_key_jwt", "jwks": {"keys": [as_jwk(key.public_key())]}}
    clients = [
        {"client_id": "signs", **signs},
        {"client_id": "brief", **signs},
        {"client_id": "dpop", "dpop_bound_access_tokens": True, **signs},
        {"client_id": "secret", "client_secret": SECRET},
        {
            "client_id": "resource",
            "client_secret": SECRET,
            "token_endpoint_auth_method": "client_secret_post",
        },
    ]
    # The provider must know the proxy's address before it has its own.
    async with proxy_to(None) as wire:
        settings = {"issuer": wire.url, "clients": clients, "scopes": SCOPES, "lives": {"brief": 3}}
        async with node_server("oidc.js", tmp_path_factory.mktemp("oidc"), **settings) as wire.upstream:
            yield Issuer(wire, key)


@pytest.fixture
async def okta(world, issuer):
    okta = await set_up_okta(world)
    okta.follow_readme("connections")
    # The emulator passes any token, so the provider is asked about each.
    okta.wire.admits = lambda exchange: issuer.is_active(exchange.token)
    issuer.wire.seen.clear()
    issuer.wire.rewrite = lambda exchange: exchange.answer
    world.env |= {
        "OKTA_TOKEN_URL": f"{issuer.wire.url}/oauth2/v1/token",
        "OKTA_CLIENT_ID": "signs",
        "OKTA_PRIVATE_KEY": as_pem(issuer.key),
    }
    return okta


async def run_out(issuer, token):
    async def expired():
        return not await issuer.is_active(token)

    await until(expired, "the token to expire")


@pytest.mark.parametrize("form", ["PEM", "PEM on one line", "JWK"])
async def test_a_signed_jwt_gets_a_token(world, okta, issuer, form):
    world.env["OKTA_PRIVATE_KEY"] = {
        "PEM": as_pem(issuer.key),
        "PEM on one line": as_pem(issuer.key).replace("\n", "\\n"),
        "JWK": json.dumps(as_jwk(issuer.key)),
    }[form]
    await world.start()

    await granted(await asks(world))

    [asked] = issuer.wire.seen
    assertion = asked.form["client_assertion"]
    claims = jwt.decode(assertion, issuer.key.public_key(), ["RS256"], audience=world.env["OKTA_TOKEN_URL"])
    assert (claims["iss"], claims["sub"], asked.answer["scope"]) == ("signs", "signs", " ".join(SCOPES))
    assert jwt.get_unverified_header(assertion).get("kid") == ("first" if form == "JWK" else None)
    assert await okta.members() == ["00uMember"]


async def test_a_client_secret_gets_a_token(world, okta, issuer):
    path = okta.folder / "playbook.yml"
    path.write_text(
        path.read_text().replace("private_key_env: OKTA_PRIVATE_KEY", "client_secret_env: OKTA_CLIENT_SECRET")
    )
    world.env |= {"OKTA_CLIENT_ID": "secret", "OKTA_CLIENT_SECRET": SECRET}
    await world.start()

    await granted(await asks(world))

    [asked] = issuer.wire.seen
    assert asked.form == {"grant_type": "client_credentials", "scope": " ".join(SCOPES)}
    assert await okta.members() == ["00uMember"]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("another key", "invalid_client"),
        ("no key", "OKTA_PRIVATE_KEY is not"),
        # The provider's answer doesn't mention DPoP, so the README explains this code.
        ("DPoP is on", "invalid_grant"),
    ],
)
async def test_without_a_token_the_card_names_the_cause(world, okta, issuer, mistake, cause):
    world.env |= {
        "another key": {"OKTA_PRIVATE_KEY": as_pem(new_key())},
        "no key": {"OKTA_PRIVATE_KEY": json.dumps(as_jwk(issuer.key.public_key()))},
        "DPoP is on": {"OKTA_CLIENT_ID": "dpop"},
    }[mistake]
    await world.start()

    case = await asks(world)

    await case.card(showing=cause)
    assert await cannot_be_approved(case)
    assert (okta.wire.seen, len(issuer.wire.seen)) == ([], 0 if mistake == "no key" else 1)


async def test_many_calls_share_one_token(world, okta, issuer):
    await world.start()

    cases = await asyncio.gather(*(asks(world, user) for user in ["UMEMBER", "UOTHER"] * 3))
    for case in cases:
        await granted(case)

    assert [one.token for one in okta.wire.seen] == issuer.tokens * len(okta.wire.seen)
    assert len(okta.wire.seen) > len(okta.wire.writes) == 2


async def test_a_token_is_renewed_before_it_is_refused(world, okta, issuer):
    world.env["OKTA_CLIENT_ID"] = "brief"
    await world.start()
    case = await asks(world)
    await run_out(issuer, issuer.tokens[0])

    await granted(case)

    assert [one.status for one in okta.wire.seen] == [200, 200, 200, 204, 200]
    assert okta.wire.writes[0].token != issuer.tokens[0]


async def test_a_token_that_expires_early_is_renewed_after_the_401(world, okta, issuer):
    world.env["OKTA_CLIENT_ID"] = "brief"
    issuer.wire.rewrite = lambda exchange: exchange.answer | {"expires_in": 3600}
    await world.start()
    case = await asks(world)
    await run_out(issuer, issuer.tokens[0])

    await granted(case)

    # The look-up before the grant is the first to use the old token.
    assert [(one.token, one.status) for one in okta.wire.seen[2:4]] == [
        (issuer.tokens[0], 401),
        (issuer.tokens[1], 200),
    ]
    assert await okta.members() == ["00uMember"]


async def test_a_write_that_gets_a_401_is_sent_once_more_with_a_new_token(world, okta, issuer):
    okta.wire.admits = lambda one: asyncio.sleep(0, (one.method, one.token) != ("PUT", issuer.tokens[0]))
    await world.start()

    await granted(await asks(world))

    assert [(one.token, one.status) for one in okta.wire.writes] == [
        (issuer.tokens[0], 401),
        (issuer.tokens[1], 204),
    ]


async def test_no_token_reaches_postgres_or_slack_though_the_service_quotes_it(world, okta, issuer):
    await world.start()
    refused = await asks(world)
    okta.wire.admits = lambda exchange: asyncio.sleep(0, exchange.method == "GET")
    await refused.approve()
    await refused.reaches(status="failed")
    okta.wire.admits = lambda _: asyncio.sleep(0, False)
    await asks(world, "UOTHER")
    await world.quiet()

    tables = await world.rows("select tablename from pg_tables where schemaname = current_schema()")
    stored = str([await world.rows(f"select t::text from {one['tablename']} t") for one in tables])
    shown = str([await world.slack.messages(user) for user in ("UADMIN", "UREVIEWER1", "UMEMBER", "UOTHER")])
    assertions = [one.form["client_assertion"] for one in issuer.wire.seen]
    key_line = as_pem(issuer.key).splitlines()[5]
    for place in (stored, shown):
        assert "Invalid token: [redacted]" in place
        assert [secret for secret in (*issuer.tokens, *assertions, key_line) if secret in place] == []


async def test_the_token_request_and_its_scopes_pass_oktas_documents(world, okta, issuer):
    oauth, management = vendor_document("okta-oauth.json"), vendor_document("okta.json")
    await world.start()
    await granted(await asks(world))

    [asked] = issuer.wire.seen
    operation = oauth["paths"][asked.url.path][asked.method.lower()]
    assert asked.headers["Content-Type"] in operation["requestBody"]["content"]
    # The operation's own schema leaves the choice of grant to a discriminator, which jsonschema ignores.
    schema = {"$ref": "#/components/schemas/TokenRequestClientCredentials", "components": oauth["components"]}
    validator = Draft4Validator(schema)
    validator.validate(asked.form)
    assert not validator.is_valid(asked.form | {"grant_type": "client"})
    assert not validator.is_valid({"grant_type": "client_credentials"})

    membership = "/groups/{groupId}/users/{userId}"
    used = [
        ("/users/{id}", "get"),
        ("/users/{id}/groups", "get"),
        (membership, "put"),
        (membership, "delete"),
    ]
    ways = [way for path, verb in used for way in management["paths"][f"/api/v1{path}"][verb]["security"]]
    assert set(asked.form["scope"].split()) == {scope for way in ways for scope in way.get("oauth2", [])}
