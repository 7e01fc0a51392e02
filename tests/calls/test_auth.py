"""How a connection proves who it is. tests/peers has token services that others wrote."""

import asyncio
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs

import jwt
import pytest
import time_machine
from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from signoff.playbook.calls import Call
from tests.calls.servers import TOKEN
from tests.calls.test_http import failure, send
from tests.unit.playbook.samples import REFUND, changed

CALL = Call(http="payments", get="/me")
CLIENT = "token_url_env: TOKEN_URL, client_id_env: CLIENT"
BY_SECRET = f"auth: {{oauth: {{{CLIENT}, client_secret_env: HUSH, scopes: [read, write]}}}}"
BY_KEY = f"auth: {{oauth: {{{CLIENT}, private_key_env: SIGNER, key_id: k1}}}}"
APP = "auth: {github_app: {app_id_env: CLIENT, installation_id_env: INSTALLED, private_key_env: SIGNER}}"
KEYS = {"RS256": rsa.generate_private_key(65537, 2048), "ES256": ec.generate_private_key(ec.SECP256R1())}


def connected(keys):
    return changed(REFUND, ("token_env: PAYMENTS_TOKEN", keys))


def pem(key):
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(*form, serialization.NoEncryption()).decode()


@pytest.fixture
def service(payments, monkeypatch):
    """It issues tokens for an hour, takes only the latest, and repeats what it was sent."""
    payments.issued, payments.token_answer = [], None

    async def answer(request):
        if request.path.endswith(("/token", "/access_tokens")):
            payments.issued.append(token := f"fetched-token-{len(payments.issued)}")
            expires_at = f"{datetime.now(UTC) + timedelta(hours=1):%FT%TZ}"
            oauth = {"access_token": token, "token_type": "Bearer", "expires_in": 3600}
            issued = oauth if request.path == "/token" else {"token": token, "expires_at": expires_at}
            return await payments.token_answer() if payments.token_answer else web.json_response(issued)
        sent = request.headers.get("Authorization", "")
        stale = payments.issued and sent != f"Bearer {payments.issued[-1]}"
        return web.json_response({"you": sent}, status=401 if stale else 200)

    payments.answer = answer
    settings = {"TOKEN_URL": payments.server.make_url("/token"), "CLIENT": "app one", "HUSH": "hush:hush"}
    for name, value in (settings | {"INSTALLED": 7, "SIGNER": pem(KEYS["RS256"])}).items():
        monkeypatch.setenv(name, str(value))
    return payments


@pytest.mark.parametrize(
    ("keys", "header", "value"),
    [
        ("token_env: PAYMENTS_TOKEN, auth: {scheme: SSWS}", "Authorization", f"SSWS {TOKEN}"),
        (
            'token_env: PAYMENTS_TOKEN, auth: {scheme: "Token token="}',
            "Authorization",
            f"Token token={TOKEN}",
        ),
        ("token_env: PAYMENTS_TOKEN, auth: {header: X-Api-Key}", "X-Api-Key", TOKEN),
        (
            "auth: {basic: {user_env: CLIENT, password_env: HUSH}}",
            "Authorization",
            "Basic YXBwIG9uZTpodXNoOmh1c2g=",
        ),
        ("auth: {basic: {user_env: CLIENT}}", "Authorization", "Basic YXBwIG9uZTo="),
        ("headers: {Accept: application/vnd.x+json}", "Accept", "application/vnd.x+json"),
    ],
)
async def test_a_fixed_credential_is_sent_and_never_shown(caller, service, keys, header, value):
    echoed = (await caller.read(connected(keys), CALL, {}, {}))["you"]
    [request] = service.requests
    assert request.headers.getall(header) == [value]
    assert echoed.endswith("[redacted]") if header == "Authorization" else echoed == ""


@pytest.mark.parametrize("keys", [BY_SECRET, BY_KEY, APP], ids=["secret", "key", "app"])
async def test_a_token_is_shared_redacted_and_renewed_before_its_end(caller, service, keys):
    playbook = connected(keys)
    answers = await asyncio.gather(*(caller.read(playbook, CALL, {}, {}) for _ in range(10)))
    assert (answers, len(service.issued)) == ([{"you": "Bearer [redacted]"}] * 10, 1)
    for minutes, tokens in ((57, 1), (59, 2)):
        with time_machine.travel(time.time() + minutes * 60):
            await caller.read(playbook, CALL, {}, {})
        assert len(service.issued) == tokens
    assert len(service.requests) == 14


async def test_a_revoked_token_is_replaced_once_also_for_an_action(caller, service):
    await caller.read(connected(BY_SECRET), CALL, {}, {})
    service.issued.append("someone else's")
    assert (await send(caller, connected(BY_SECRET))).reply == "accepted"
    assert [request.path.rpartition("/")[2] for request in service.requests[2:]] == [
        "refunds",
        "token",
        "refunds",
    ]
    assert service.requests[0].headers["Authorization"] == "Basic YXBwK29uZTpodXNoJTNBaHVzaA=="
    assert service.requests[0].body == "grant_type=client_credentials&scope=read+write"


@pytest.mark.parametrize("algorithm", KEYS)
@pytest.mark.parametrize(
    "saved", [str, lambda key: key.replace("\n", "\\n"), lambda key: key.replace("\n", "\r\n")]
)
async def test_a_signed_assertion_names_the_client_and_the_token_service(
    caller, service, monkeypatch, algorithm, saved
):
    monkeypatch.setenv("SIGNER", saved(pem(KEYS[algorithm])))
    await caller.read(connected(BY_KEY), CALL, {}, {})
    [assertion] = parse_qs(service.requests[0].body)["client_assertion"]
    audience = str(service.server.make_url("/token"))
    claims = jwt.decode(assertion, KEYS[algorithm].public_key(), [algorithm], audience=audience)
    assert (claims["iss"], claims["sub"], jwt.get_unverified_header(assertion)["kid"]) == (
        "app one",
        "app one",
        "k1",
    )


async def test_a_key_that_is_none_is_named(caller, service, monkeypatch):
    monkeypatch.setenv("SIGNER", "/etc/signoff/key.pem")
    error = await failure(caller.read(connected(APP), CALL, {}, {}))
    assert str(error).startswith("SIGNER is not") and service.requests == []


@pytest.mark.parametrize(
    ("status", "body", "reply"),
    [
        (401, {"error": "invalid_client"}, "unsendable"),
        (200, {"error": "bad_verification_code"}, "unsendable"),
        (200, {"access_token": "bound-token", "token_type": "DPoP"}, "unsendable"),
        (503, {}, "unreachable"),
        (None, {}, "unreachable"),
    ],
)
async def test_without_a_token_an_action_is_not_sent(caller, service, status, body, reply):
    async def answer():
        return web.json_response(body, status=status) if status else await asyncio.Event().wait()

    service.token_answer = answer
    playbook = changed(connected(BY_SECRET), ("    post:", "    timeout: 1s\n    post:"))
    assert (await send(caller, playbook)).reply == reply
    assert [request.path for request in service.requests] == ["/token"]
