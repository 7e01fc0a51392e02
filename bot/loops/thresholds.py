"""Polls each playbook's thresholds, from its folder or its SQL source, and stores what has changed."""

import asyncio
import time
from collections.abc import Iterator
from datetime import timedelta
from functools import partial

import structlog

from bot.loops.schedule import attempt
from bot.services import access
from bot.services.commands import command_id
from bot.services.context import Signoff
from signoff.calls.evidence import read_thresholds
from signoff.calls.run import Caller
from signoff.cases.messages import Kind
from signoff.playbook.errors import PlaybookError
from signoff.playbook.load import Playbook
from signoff.playbook.thresholds import Table, is_sourced, read_table
from signoff.store import outbox, policies

log = structlog.get_logger()
POLL_FOLDERS_EVERY = timedelta(seconds=2)
CONFIRMATION_LASTS = timedelta(minutes=1)


class ThresholdPoller:
    def __init__(self, signoff: Signoff) -> None:
        self._signoff = signoff
        # Compared with this process's own last read, so that two deploys don't undo each other's import.
        self._last_read: dict[str, Table | str] = dict(signoff.library.loaded_tables)

    async def run(self) -> None:
        """Each poll is a task of its own, since a source can hang."""
        latest: dict[tuple[str, bool], tuple[asyncio.Task[None], float]] = {}
        async with asyncio.TaskGroup() as polls:
            while True:
                for playbook, interval in self._polled():
                    source, now = (playbook.name, is_sourced(playbook.spec)), time.monotonic()
                    poll, due = latest.get(source, (None, now))
                    if now >= due and (poll is None or poll.done()):
                        task = polls.create_task(attempt(partial(self._poll, playbook)))
                        latest[source] = task, now + interval.total_seconds()
                await asyncio.sleep(1)

    def _polled(self) -> Iterator[tuple[Playbook, timedelta]]:
        library = self._signoff.library
        for playbook in library.in_use.values():
            if (source := playbook.spec.thresholds) and source.sql:
                yield playbook, source.poll_every
            # This process's folder speaks only for its own version.
            elif playbook in library.own.values() and playbook.name in library.installed:
                yield playbook, POLL_FOLDERS_EVERY

    async def _poll(self, playbook: Playbook) -> None:
        database, name, started = self._signoff.database, playbook.name, time.monotonic()
        read = await _read(playbook)
        if is_sourced(playbook.spec):
            if isinstance(read, str):
                since = await policies.withdraw_source(database, name)
                await self._tell_admins(playbook, read, f"{name}:{since.timestamp()}")
            else:
                async with database.transaction() as connection:
                    lasts = CONFIRMATION_LASTS - timedelta(seconds=time.monotonic() - started)
                    await policies.confirm_source(connection, name, read, lasts)
        elif read != self._last_read.get(name):
            if isinstance(read, str):
                await self._tell_admins(playbook, read, command_id(read))
            else:
                async with database.transaction() as connection:
                    await policies.import_thresholds(connection, playbook, read)
            self._last_read[name] = read

    async def _tell_admins(self, playbook: Playbook, problem: str, topic: str) -> None:
        """Once for each topic."""
        log.warning("thresholds not imported", playbook=playbook.name, problem=problem)
        data = {"playbook": playbook.name, "problem": problem, "paused": is_sourced(playbook.spec)}
        messages = await access.to_admins(self._signoff, Kind.BAD_THRESHOLDS, topic, data)
        await outbox.add(self._signoff.database, messages)


async def _read(playbook: Playbook) -> Table | str:
    """The table, or what is wrong with it."""
    try:
        if not is_sourced(playbook.spec):
            return await asyncio.to_thread(read_table, playbook)
        async with Caller() as caller:
            return await read_thresholds(caller, playbook)
    except PlaybookError as error:
        return str(error)
