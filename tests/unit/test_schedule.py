import asyncio
from contextlib import suppress

from bot.loops import schedule


async def test_a_loop_stops_even_if_a_pass_swallows_the_cancellation(monkeypatch):
    monkeypatch.setattr(schedule, "CANCEL_AGAIN_SECONDS", 0.01)
    working = asyncio.Event()

    async def work():
        working.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()

    loop = asyncio.create_task(schedule.every(3600, work))
    await working.wait()

    await schedule.stop(loop)

    assert loop.cancelled()
