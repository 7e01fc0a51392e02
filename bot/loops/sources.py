"""Polls the thresholds that other systems keep. Apart from upkeep's other work, since a source can hang."""

import asyncio
import time
from datetime import timedelta

import structlog

from bot.services import access
from bot.services.context import Signoff
from signoff.calls.gathering import read_thresholds
from signoff.calls.run import Caller
from signoff.cases.messages import Kind, Message
from signoff.playbook.errors import PlaybookError
from signoff.playbook.load import Playbook
from signoff.playbook.thresholds import is_sourced
from signoff.store import outbox, sources
from signoff.store.library import add_policy

log = structlog.get_logger()
CONFIRMATION_LASTS = timedelta(minutes=1)


class Sources:
    def __init__(self, signoff: Signoff) -> None:
        self._signoff = signoff
        self._due: dict[str, float] = {}

    async def poll(self) -> None:
        async with asyncio.TaskGroup() as polls:
            for name, playbook in self._signoff.library.in_use.items():
                source, now = playbook.spec.thresholds, time.monotonic()
                if source and source.sql and now >= self._due.get(name, now):
                    self._due[name] = now + source.poll_every.total_seconds()
                    polls.create_task(self._poll(playbook))

    async def _poll(self, playbook: Playbook) -> None:
        signoff, started = self._signoff, time.monotonic()
        try:
            async with Caller() as caller:
                table = await read_thresholds(caller, playbook)
        except PlaybookError as error:
            since = await sources.withdraw(signoff.database, playbook.name)
            await report_thresholds(signoff, playbook, str(error), f"{playbook.name}:{since.timestamp()}")
            return
        async with signoff.database.transaction() as connection:
            lasts = CONFIRMATION_LASTS - timedelta(seconds=time.monotonic() - started)
            if not await sources.confirm(connection, playbook.name, table, lasts):
                await add_policy(connection, playbook.name, table, "playbook", "Read from its database")


async def report_thresholds(signoff: Signoff, playbook: Playbook, problem: str, topic: str) -> None:
    """Tells each admin once of a topic."""
    log.warning("thresholds not imported", playbook=playbook.name, problem=problem)
    data = {"playbook": playbook.name, "problem": problem, "paused": is_sourced(playbook.spec)}
    messages = [
        Message(key=f"bad_thresholds:{topic}:{admin}", kind=Kind.BAD_THRESHOLDS, recipient=admin, data=data)
        for admin in await access.admins(signoff)
    ]
    await outbox.add(signoff.database, messages)
