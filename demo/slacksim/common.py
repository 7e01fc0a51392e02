"""The ids, errors and small helpers that every part of the simulator shares."""

import asyncio
import secrets
from collections.abc import Coroutine
from typing import Any, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

TEAM = "TSIM"
TEAM_DOMAIN = "simulator"
APP = "ASIM"
BOT = "BSIM"
BOT_USER = "UBOT"
GENERAL = "CGENERAL"

# Fixed, so that a running app can reconnect to a restarted simulator.
BOT_TOKEN = "xoxb-slacksim"
APP_TOKEN = "xapp-slacksim"
SIGNING_SECRET = "slacksim-signing-secret"


class SlackError(Exception):
    """A refusal of the app's request, under Slack's name for it."""

    def __init__(self, code: str, *details: str, **fields: Any) -> None:
        super().__init__(": ".join([code, *details]))
        self.code = code
        self.body: Json = {"ok": False, "error": code, **fields}
        if details:
            self.body["response_metadata"] = {"messages": [f"[ERROR] {detail}" for detail in details]}


class ControlError(Exception):
    """A control call asked for something that cannot be done."""


def new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(5).upper()


def present(**fields: Any) -> Json:
    """The fields that have a value."""
    return {name: value for name, value in fields.items() if value is not None}


class Background:
    """Work that outlives a request and ends when the simulator stops."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
