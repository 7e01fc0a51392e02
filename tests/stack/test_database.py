import asyncio

import pytest

from signoff.store.database import Database


@pytest.mark.parametrize("turns", range(4))
async def test_a_cancellation_that_comes_with_a_connection_is_not_lost(database_url, turns):
    async with Database(database_url, 1) as database:
        async with database.transaction():
            waiting = asyncio.create_task(database.execute("select pg_sleep(0.1)"))
            await asyncio.sleep(0.05)
        for _ in range(turns):
            await asyncio.sleep(0)
        waiting.cancel()
        await asyncio.wait([waiting])
        assert waiting.cancelled()
        await database.execute("select")
