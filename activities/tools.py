"""Runs read-only tools for a case, and never runs one whose result is stored and still good."""

import asyncio
import time
from collections.abc import Awaitable, Iterable
from datetime import timedelta

from activities.step import BackOff, Budget, StepRun
from signoff.calls.gathering import read
from signoff.cases.casefile import CaseFile
from signoff.cases.records import Evidence, Values
from signoff.playbook import plans
from signoff.playbook.schema import Call
from signoff.store import evidence

TOOL_BUDGET = Budget(attempts=3, seconds=200)


class Tools:
    def __init__(self, run: StepRun, file: CaseFile, stored: list[Evidence]) -> None:
        self._run, self._file, self._stored = run, file, stored

    @classmethod
    async def of(cls, run: StepRun, file: CaseFile) -> "Tools":
        stored = await evidence.latest(run.resources.database, file.case.id, file.case.fresh_from_look)
        return cls(run, file, stored)

    async def call(
        self, id: str, name: str, label: str, call: Call, scope: Values, max_age: timedelta | None = None
    ) -> Evidence:
        run, case = self._run, self._file.case
        # A path can hold values that are not among the arguments, and they too make a call distinct.
        identity = plans.arguments(call, scope) | plans.path_values(call, scope)
        for item in self._stored:
            current = item.look == case.look or item.expires_at is None or item.expires_at > run.now()
            if item.name == name and item.arguments == identity and current:
                return item
        started = time.monotonic()
        result, failure = await read(run.resources.caller, self._file.playbook, call, scope)
        if failure and not failure.permanent:
            await run.spend_attempt(self._file, id, TOOL_BUDGET, time.monotonic() - started)
        now = run.now()
        item = Evidence(
            case_id=case.id,
            tool_call_id=id,
            look=case.look,
            name=name,
            label=label,
            source=call.source,
            arguments=identity,
            result=result,
            error=str(failure) if failure else None,
            fetched_at=now,
            expires_at=now + max_age if max_age else None,
        )
        return await evidence.add(run.resources.database, item)


async def all_of(calls: Iterable[Awaitable[Evidence]]) -> list[Evidence]:
    """Lets every call finish and be stored before one that failed has the step run again."""
    results = await asyncio.gather(*calls, return_exceptions=True)
    failures = [result for result in results if isinstance(result, BaseException)]
    if failures:
        raise max(failures, key=lambda failure: failure.seconds if isinstance(failure, BackOff) else 0)
    return [result for result in results if isinstance(result, Evidence)]
