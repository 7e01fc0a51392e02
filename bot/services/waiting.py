"""Lets many callers wait for outcomes on one listening connection."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

import structlog

from bot.services.context import Signoff
from bot.services.errors import Unavailable
from signoff.cases.outcomes import Outcome, Result, outcome
from signoff.store.database import ping

log = structlog.get_logger()
MAX_WAITING = 500


class TooManyWaiting(Exception):
    pass


class Waiting:
    def __init__(self, signoff: Signoff) -> None:
        self._signoff = signoff
        self._waiting: dict[asyncio.Event, str] = {}
        self._listener: asyncio.Task[None] | None = None
        self._closed = False

    async def outcome(self, case_id: UUID, seconds: float, known: Result) -> Outcome:
        """As soon as it is neither pending nor `known`, or else when the time is up."""
        deadline = asyncio.get_running_loop().time() + seconds
        with self._woken_by(case_id) as woken:
            while True:
                woken.clear()
                told = outcome(await self._signoff.cases.read(case_id))
                over = self._closed or asyncio.get_running_loop().time() >= deadline
                if over or told.outcome not in ("pending", known):
                    return told
                if self._listener is None or self._listener.done():
                    self._listener = asyncio.create_task(self._keep_listening())
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(deadline):
                        await woken.wait()

    async def close(self) -> None:
        """Answers all who wait, so that none holds up a shutdown."""
        self._closed = True
        await self._wake_all()
        if self._listener:
            self._listener.cancel()
            await asyncio.wait([self._listener])

    @contextmanager
    def _woken_by(self, case_id: UUID) -> Iterator[asyncio.Event]:
        if len(self._waiting) >= MAX_WAITING:
            raise TooManyWaiting
        woken = asyncio.Event()
        self._waiting[woken] = str(case_id)
        try:
            yield woken
        finally:
            del self._waiting[woken]

    async def _keep_listening(self) -> None:
        database = self._signoff.database
        while True:
            try:
                await database.listen("outcomes", self._wake, first=self._wake_all, then=ping, seconds=15)
            except (Unavailable, TimeoutError):
                log.warning("the listener for outcomes lost the database")
                await asyncio.sleep(1)

    def _wake(self, changed_case_id: str) -> None:
        for woken, case_id in self._waiting.items():
            if case_id == changed_case_id:
                woken.set()

    async def _wake_all(self, _: object = None) -> None:
        for woken in self._waiting:
            woken.set()
