"""The connections that operations and loops work with."""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any

import structlog
from slack_sdk.web.async_client import AsyncWebClient
from temporalio.client import Client

from bot.settings import Settings
from signoff.slack.directory import Directory
from signoff.store.cases import Cases
from signoff.store.database import Database
from signoff.store.library import Library

log = structlog.get_logger()


@dataclass
class Signoff:
    settings: Settings
    database: Database
    library: Library
    cases: Cases
    temporal: Client
    slack: AsyncWebClient
    directory: Directory
    _tasks: set[asyncio.Task[Any]] = field(default_factory=set)

    def soon(self, work: Coroutine[Any, Any, Any]) -> None:
        """For work that an acknowledgement need not wait for, and that may be lost in a crash."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    async def drain(self, seconds: float) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)
        for task in self._tasks:
            task.cancel()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.warning("background work failed", exc_info=(type(error), error, error.__traceback__))
