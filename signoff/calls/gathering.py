"""What a request is judged on: evidence and thresholds. For cases, trials and backtests alike."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeVar

from signoff.calls.run import Caller, CallError
from signoff.cases.records import Evidence, Values
from signoff.playbook import plans, thresholds
from signoff.playbook.errors import PlaybookError
from signoff.playbook.load import Playbook
from signoff.playbook.schema import Call, Spec
from signoff.playbook.thresholds import Table


class Reading(NamedTuple):
    result: object
    error: CallError | None


Fetched = TypeVar("Fetched", Reading, Evidence)


async def read(caller: Caller, playbook: Playbook, call: Call, scope: Values) -> Reading:
    try:
        return Reading(await caller.read(playbook, call, plans.arguments(call, scope), scope), None)
    except CallError as error:
        return Reading(None, error)


def start_evidence(
    spec: Spec, request: Values, fetch: Callable[[str, Values], Awaitable[Fetched]]
) -> list[asyncio.Task[Fetched]]:
    """Calls `fetch` with each evidence's name and scope, as soon as what it refers to is there."""

    async def when_ready(name: str) -> Fetched:
        scope: Values = {"request": request}
        for needed in plans.needs(spec.evidence[name]):
            scope[needed] = (await tasks[needed]).result
        return await fetch(name, scope)

    tasks: dict[str, asyncio.Task[Fetched]] = {
        name: asyncio.create_task(when_ready(name)) for name in spec.evidence
    }
    return list(tasks.values())


async def read_evidence(caller: Caller, playbook: Playbook, request: Values) -> dict[str, Reading]:
    """One attempt at each call, with nothing stored."""
    calls = playbook.spec.evidence
    tasks = start_evidence(
        playbook.spec, request, lambda name, scope: read(caller, playbook, calls[name], scope)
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
        raise PlaybookError(error.message, file=source, remedy="Check the database and the query.") from None
