import pytest

from signoff.calls.run import Caller
from tests.calls.servers import mcp_over_http


@pytest.fixture
async def caller():
    async with Caller() as caller:
        yield caller


@pytest.fixture(scope="module")
async def mcp_url(tmp_path_factory):
    async with mcp_over_http(tmp_path_factory.mktemp("mcp")) as url:
        yield url
