"""One HTTP read with each kind of authentication, and a large answer that `select` cuts down."""

import json
import os
import time
from pathlib import Path
from unittest.mock import patch

from aiohttp import web
from aiohttp.test_utils import RawTestServer
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from benchmarks.figures import Failed, Json, Result, milliseconds
from benchmarks.sizes import Sizes
from signoff.calls.run import Caller
from signoff.playbook.calls import Call
from signoff.playbook.load import Playbook, parse

_CLIENT = {"token_url_env": "BENCH_TOKEN_URL", "client_id_env": "BENCH_ID"}
_APP = {"app_id_env": "BENCH_ID", "installation_id_env": "BENCH_ID", "private_key_env": "BENCH_KEY"}
CONNECTIONS: Json = {
    "none": {},
    "bearer": {"token_env": "BENCH_SECRET"},
    "scheme": {"token_env": "BENCH_SECRET", "auth": {"scheme": "SSWS"}},
    "header": {"token_env": "BENCH_SECRET", "auth": {"header": "X-Api-Key"}},
    "basic": {"auth": {"basic": {"user_env": "BENCH_ID", "password_env": "BENCH_SECRET"}}},
    "oauth_secret": {"auth": {"oauth": _CLIENT | {"client_secret_env": "BENCH_SECRET"}}},
    "oauth_jwt": {"auth": {"oauth": _CLIENT | {"private_key_env": "BENCH_KEY"}}},
    "github_app": {"auth": {"github_app": _APP}},
}
LARGE_BYTES = 5_000_000
SELECTS = {"field": "${result.total}", "filter": "${size(result.data.filter(r, r.id == 7))}"}


async def measure(sizes: Sizes) -> Result:
    bodies = {"/small": "1", "/few": _large(1000), "/many": _large(50_000)}

    async def answer(request: web.BaseRequest) -> web.Response:
        token = {"access_token": "a-fetched-token", "expires_in": 3600}
        return web.Response(text=bodies.get(request.path) or json.dumps(token))

    async with RawTestServer(answer, host="127.0.0.1") as server:
        with patch.dict(os.environ, _settings(str(server.make_url("")))):
            playbook = _playbook()
            small = {name: Call(http=name, get="/small") for name in CONNECTIONS}
            auth = {name: await _timed(playbook, call, sizes.latency_samples) for name, call in small.items()}
            select = {
                f"{name}_of_{path[1:]}": await _timed(playbook, Call(http="none", get=path, select=kept), 5)
                for path in ("/few", "/many")
                for name, kept in SELECTS.items()
            }
    headline = {
        "call_ms": max(one["median_ms"] for one in auth.values()),
        "select_ms": max(one["median_ms"] for one in select.values()),
    }
    return Result(headline, {"auth": auth, "select": select})


async def _timed(playbook: Playbook, call: Call, samples: int) -> dict[str, float]:
    """The first call also fetches the token, and may import and check a key."""
    seconds = []
    async with Caller() as caller:
        for _ in range(samples + 1):
            started = time.perf_counter()
            if (result := await caller.read(playbook, call, {}, {})) != 1:
                raise Failed(f"{call.source} gave {result}.")
            seconds.append(time.perf_counter() - started)
    return {"first_ms": 1000 * seconds[0], "median_ms": milliseconds(seconds[1:])["median"]}


def _large(records: int) -> str:
    """Each record has about 100 bytes in five fields, as many times over as fills the answer."""
    part = {"object": "refund", "amount": 1999, "currency": "usd", "status": "succeeded", "disputed": False}
    parts = [part] * (LARGE_BYTES // records // 100)
    return json.dumps({"total": 1, "data": [{"id": id, "parts": parts} for id in range(records)]})


def _settings(url: str) -> dict[str, str]:
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    secrets = {"BENCH_ID": "1", "BENCH_SECRET": "a-fixed-secret", "BENCH_KEY": key.decode()}
    return {"BENCH_URL": url, "BENCH_TOKEN_URL": f"{url}/token", **secrets}


def _playbook() -> Playbook:
    source = {
        "format": 1,
        "title": "Calls",
        "prefix": "CALLS",
        "form": {"name": {"type": "text"}},
        "connections": {name: keys | {"url_env": "BENCH_URL"} for name, keys in CONNECTIONS.items()},
        "review": {"channel": "#calls", "stages": [{"reviewers": ["@callers"]}]},
        "action": {"label": "Call", "run": {"http": "none", "post": "/"}},
    }
    return parse("calls", json.dumps(source), "", Path())
