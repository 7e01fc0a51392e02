import pytest

from activities.calls.run import Caller


@pytest.fixture
async def caller():
    async with Caller() as caller:
        yield caller
