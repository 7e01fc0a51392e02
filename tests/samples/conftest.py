import asyncio
import secrets
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import aiohttp
import psycopg
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from demo.destinations import destination

PLAYBOOKS = Path(__file__).parents[2] / "playbooks"


class FakeSignoff:
    """Records what a sample service sends. `statuses` maps a case key to the next answers for it."""

    def __init__(self):
        self.calls = []
        self.statuses = {}

    async def handle(self, request):
        assert request.headers["Authorization"] == "Bearer signoff-token"
        body = await request.json()
        self.calls.append((request.path, body))
        status = (self.statuses.get(body["key"]) or [201]).pop(0)
        return web.json_response({"id": f"CASE-{body['key'].split('/')[0]}"}, status=status)

    async def calls_about(self, tenant, count):
        while len(calls := [call for call in self.calls if tenant in str(call)]) < count:
            await asyncio.sleep(0.02)
        return calls


@pytest.fixture(scope="module")
async def signoff():
    fake = FakeSignoff()
    app = web.Application()
    app.router.add_post("/v1/{rest:.*}", fake.handle)
    async with TestServer(app) as server:
        fake.url = str(server.make_url(""))
        yield fake


@pytest.fixture(scope="module")
async def start_sample(postgres, signoff):
    """Starts a playbook's service on this module's database. Gives `call(method, path) -> (status, body)`."""
    name = f"sample_{secrets.token_hex(4)}"
    with psycopg.connect(postgres.url, autocommit=True) as admin:
        admin.execute(f"create database {name}")
    database_url = f"{postgres.url.rpartition('/')[0]}/{name}"

    @asynccontextmanager
    async def start(playbook):
        async with AsyncExitStack() as stack:
            service = await stack.enter_async_context(
                destination(PLAYBOOKS / playbook, database_url, signoff.url, "signoff-token")
            )
            http = await stack.enter_async_context(aiohttp.ClientSession(service.url))

            async def call(method, path, body=None, key=None, approvers="", token=service.token, **query):
                headers = {"Authorization": f"Bearer {token}", "Signoff-Approvers": approvers}
                headers |= {"Idempotency-Key": key} if key else {}
                async with http.request(method, path, json=body, headers=headers, params=query) as response:
                    return response.status, await response.json(content_type=None)

            yield call

    return start
