from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from signoff.calls.run import Caller
from tests.calls.servers import TOKEN, mcp_over_http


@pytest.fixture
async def caller():
    async with Caller() as caller:
        yield caller


@pytest.fixture(scope="module")
async def mcp_url(tmp_path_factory):
    async with mcp_over_http(tmp_path_factory.mktemp("mcp")) as url:
        yield url


@pytest.fixture
async def payments(monkeypatch):
    """A server that records requests. Its `answer` is a response, or a handler."""
    state = SimpleNamespace(requests=[], answer=None)

    async def handle(request):
        state.requests.append(
            SimpleNamespace(
                method=request.method,
                path=request.raw_path,
                headers=request.headers,
                body=await request.text(),
            )
        )
        if callable(state.answer):
            return await state.answer(request)
        return web.json_response({}) if state.answer is None else state.answer

    async with RawTestServer(handle, host="127.0.0.1") as state.server:
        monkeypatch.setenv("PAYMENTS_URL", str(state.server.make_url("/v1/")))
        monkeypatch.setenv("PAYMENTS_TOKEN", TOKEN)
        yield state
