"""Reads all of a playbook's evidence, each as soon as it can be, and its thresholds."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeVar

from signoff.calls.errors import CallError
from signoff.calls.run import Caller
from signoff.cases.records import Evidence, Values
from signoff.playbook import plans, thresholds
from signoff.playbook.calls import Call
from signoff.playbook.errors import PlaybookError
from signoff.playbook.load import Playbook
from signoff.playbook.schema import Spec
from signoff.playbook.thresholds import Table


class Reading(NamedTuple):
    result: object
    error: CallError | None


Fetched = TypeVar("Fetched", Reading, Evidence)


async def try_read(caller: Caller, playbook: Playbook, call: Call, scope: Values) -> Reading:
    try:
        return Reading(await caller.read(playbook, call, plans.arguments(call, scope), scope), None)
    except CallError as error:
        return Reading(None, error)


def start_evidence(
    spec: Spec, given: Values, fetch: Callable[[str, Values], Awaitable[Fetched]]
) -> list[asyncio.Task[Fetched]]:
    """Calls `fetch` with each evidence's name and scope, as soon as what it refers to is there.

    `given` is what every call sees: the request, its requester and its case.
    """

    async def when_ready(name: str) -> Fetched:
        scope = dict(given)
        for needed in plans.needs(spec, name):
            scope[needed] = (await tasks[needed]).result
        return await fetch(name, scope)

    tasks: dict[str, asyncio.Task[Fetched]] = {
        name: asyncio.create_task(when_ready(name)) for name in spec.evidence
    }
    return list(tasks.values())


async def read_evidence(caller: Caller, playbook: Playbook, given: Values) -> dict[str, Reading]:
    """One attempt at each call, with nothing stored."""
    calls = playbook.spec.evidence
    tasks = start_evidence(
        playbook.spec, given, lambda name, scope: try_read(caller, playbook, calls[name], scope)
    )
    return {name: await task for name, task in zip(calls, tasks, strict=True)}


async def read_thresholds(caller: Caller, playbook: Playbook) -> Table:
    """Today's table, from the playbook's folder or its query. Raises PlaybookError."""
    call = playbook.spec.thresholds.call if playbook.spec.thresholds else None
    if call is None:
        return thresholds.read_table(playbook)
    source = f"The thresholds in {call.sql}"
    try:
        return thresholds.from_rows(playbook.spec, await caller.read(playbook, call, {}, {}), source)
    except CallError as error:
        raise PlaybookError(str(error), file=source, remedy="Check the database and the query.") from None
