"""Keeps loops going through outages, and has one process at a time run those that must not be doubled."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NoReturn

import structlog

from signoff.store import leader
from signoff.store.database import Database

log = structlog.get_logger()
Loop = Callable[[], Awaitable[object]]


async def every(seconds: float, work: Loop) -> NoReturn:
    while True:
        try:
            await work()
        except Exception:
            log.exception("a loop's pass failed")
        await asyncio.sleep(seconds)


async def lead(database: Database, loops: list[tuple[float, Loop]]) -> None:
    """Runs the loops for as long as this process holds the lock, which ends with its connection."""
    async with await database.connect() as connection:
        while not await leader.try_to_lead(connection):
            await asyncio.sleep(1)
        async with asyncio.TaskGroup() as tasks:
            for seconds, loop in loops:
                tasks.create_task(every(seconds, loop))
            while True:
                await asyncio.sleep(2)
                async with asyncio.timeout(10):
                    await leader.ping(connection)
