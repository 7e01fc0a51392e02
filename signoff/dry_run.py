"""Takes requests as far as a policy result or a first round. Nothing is stored, posted or carried out."""

import asyncio
import uuid
from collections import deque
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from signoff.calls.run import Caller, read_evidence, read_thresholds
from signoff.cases import proposals
from signoff.cases.casefile import CaseFile, Today
from signoff.cases.records import Case, Evidence, Round, Values
from signoff.playbook import forms, policy, thresholds
from signoff.playbook.files import RequestRow
from signoff.playbook.load import Playbook
from signoff.playbook.thresholds import Table

# Enough to hide a tool's latency, and few enough to spare the systems behind it.
ROWS_AT_ONCE = 16


@dataclass(frozen=True)
class DryRun:
    file: CaseFile
    round: Round
    evidence: list[Evidence]


@dataclass(frozen=True)
class Tested:
    """One row of a backtest: a result for each table of thresholds, or why the row is no request."""

    row: RequestRow
    request: Values = field(default_factory=dict)
    results: list[policy.Policy] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)
    error: str | None = None
    policy_row: str = ""


async def try_request(playbook: Playbook, values: Values, requester: str) -> DryRun:
    """Raises InputError or PlaybookError."""
    spec, now = playbook.spec, datetime.now(UTC)
    request = forms.clean_request(spec, values, requester)
    async with Caller() as caller:
        table = await read_thresholds(caller, playbook)
        readings = await read_evidence(caller, playbook, request)
    case = Case(
        id=uuid.uuid4(),
        number=f"{spec.prefix}-0",
        playbook=playbook.name,
        playbook_hash=playbook.hash,
        key=forms.case_key(spec, request),
        keyed_by_caller=False,
        requester=requester,
        barred=[requester],
        request=request,
        created_at=now,
        deadline=now + spec.review.deadline,
        progress_at=now,
    )
    evidence = [
        Evidence(
            case_id=case.id,
            tool_call_id=name,
            look=case.look,
            name=name,
            label=spec.evidence[name].label,
            source=spec.evidence[name].source,
            arguments={},
            result=result,
            error=str(error) if error else None,
            fetched_at=now,
        )
        for name, (result, error) in readings.items()
    ]
    file = CaseFile(case, playbook, Today(spec, table, policy_version=0, paused=False), now)
    proposals.open_round(file, proposals.find(file, evidence), [], None, None)
    assert file.round is not None
    return DryRun(file, file.round, evidence)


async def backtest(
    playbook: Playbook, rows: Iterable[RequestRow], new_table: Table | None
) -> AsyncIterator[Tested]:
    """In the rows' order, under today's thresholds and then the new ones. Raises PlaybookError."""
    async with Caller() as caller:
        tables = [await read_thresholds(caller, playbook), *([] if new_table is None else [new_table])]
        choosers = [thresholds.chooser(playbook.spec, table) for table in tables]

        async def test(row: RequestRow) -> Tested:
            try:
                request = row.request()
            except forms.InputError as error:
                return Tested(row, error=str(error))
            readings = await read_evidence(caller, playbook, request)
            found = {name: reading.result for name, reading in readings.items()}
            facts = (proposals.facts_of(request, found, applied(request)) for applied in choosers)
            missing = {name: str(error) for name, (_, error) in readings.items() if error}
            results = [policy.evaluate(playbook.spec, one) for one in facts]
            label = thresholds.row_label(playbook.spec, tables[0], request)
            return Tested(row, request, results, missing, policy_row=label)

        running: deque[asyncio.Task[Tested]] = deque()
        for row in rows:
            running.append(asyncio.create_task(test(row)))
            if len(running) == ROWS_AT_ONCE:
                yield await running.popleft()
        while running:
            yield await running.popleft()
