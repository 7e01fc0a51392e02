"""Brings a restored database in line with the destinations and Temporal, and then lets actions run."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Literal
from uuid import UUID

from temporalio.client import WorkflowExecution, WorkflowExecutionStatus, WorkflowHandle
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError, RPCStatusCode

from bot.services.commands import TIMEOUT, start_workflow
from bot.services.context import Signoff
from signoff.calls.errors import CallError, UnknownValue
from signoff.calls.run import Caller
from signoff.cases import destination, effects, recovery, supplied
from signoff.cases.casefile import CaseFile
from signoff.cases.operations import Effect, Operation, OperationKind
from signoff.cases.records import FINAL_STATUSES
from signoff.cases.rounds import Round
from signoff.playbook import plans
from signoff.playbook.plans import PlannedAction
from signoff.playbook.schema import FOLLOW_UPS
from signoff.store import cases, events, incidents, restores
from workflows.messages import workflow_id

AT_ONCE = 8
LISTED_AT_ONCE = 500
# A run that began later than this after its case may not be the first, and its history not the whole story.
FIRST_RUN_WITHIN = timedelta(minutes=1)
RECORD_LOST = "The database was restored, and the record of any sending is lost."
Outcome = Literal["unchanged", "adopted", "uncertain", "reviewed_again", "unreadable", "lost"]


@dataclass(frozen=True)
class Candidate:
    """An operation that a restored case may have sent since its backup."""

    operation: Operation
    round_number: int = 0


@dataclass(frozen=True)
class Finding:
    candidate: Candidate
    effect: Effect
    why: str


@dataclass(frozen=True)
class Options:
    later_rounds: int
    trust_temporal: bool
    give_up_on_unreadable: bool


@dataclass(frozen=True)
class WorkflowFacts:
    """What Temporal knows of a case. `whole` means that it is the case's first run, and still running."""

    completed: bool = False
    acted: bool = False
    acted_since_backup: bool = False
    whole: bool = False


@dataclass
class Reconciliation:
    signoff: Signoff
    actor: str
    options: Options
    on_outcome: Callable[[str, Outcome, str], None]
    counts: Counter[Outcome] = field(default_factory=Counter)

    async def run(self) -> bool:
        """Whether actions run again. It can be repeated, and is safe while bots and workers run."""
        database, cursor = self.signoff.database, UUID(int=0)
        await restores.hold(database)
        async with Caller() as caller:
            while batch := await incidents.open_cases_after(database, cursor, AT_ONCE):
                await asyncio.gather(*(self._reconcile(caller, case_id) for case_id in batch))
                cursor = batch[-1]
        await self._find_lost_cases()
        # People and programs still have the lost cases' numbers, and Temporal doesn't know their prefixes.
        prefixes = {playbook.spec.prefix for playbook in self.signoff.library.known.values()}
        await restores.skip_numbers(database, sorted(prefixes), self.counts["lost"])
        if self.counts["unreadable"]:
            return False
        counts = {str(outcome): count for outcome, count in self.counts.items()}
        async with database.transaction() as connection:
            await restores.release(connection)
            await events.add(connection, "reconciled", actor=self.actor, data=counts)
        return True

    async def _reconcile(self, caller: Caller, case_id: UUID) -> None:
        file = await self.signoff.cases.read(case_id)
        workflow = await self._ask_temporal(file)
        try:
            finding = await self._investigate(caller, file, workflow)
        except CallError as error:
            self._note(file.case.number, "unreadable", str(error))
            return
        async with self.signoff.cases.changing(case_id) as file:
            if file.case.closed_at is None:
                self._note(file.case.number, *self._apply(file, finding, workflow))
                file.case.progress_at = file.case.watch_at = file.now
        # Also in place of one that runs: its timers and command numbers are from the time that was lost.
        replacing = WorkflowIDConflictPolicy.TERMINATE_EXISTING
        await start_workflow(self.signoff, case_id, id_conflict_policy=replacing)

    async def _investigate(self, caller: Caller, file: CaseFile, workflow: WorkflowFacts) -> Finding | None:
        if self.options.trust_temporal and workflow.whole and not workflow.acted:
            return None
        database, case_id = self.signoff.database, file.case.id
        known = {one.id for one in await cases.operations(database, case_id) if not one.still_to_send}
        rounds = await restores.rounds(database, case_id)
        possible = _candidates(file, rounds, known, self.options.later_rounds)
        try:
            finding = await _search(caller, file, possible)
        except CallError:
            if not self.options.give_up_on_unreadable:
                raise
            return Finding(possible[0], "unknown", "The destination could not be read.")
        # An operation that the backup has explains the step, and is looked up as after any lost reply.
        explained = file.operation is not None and file.operation.unresolved
        # A caller may hold a release that it has not used yet.
        went_out = workflow.acted and (workflow.completed or file.spec.caller_acts)
        # A call can still land.
        went_out = went_out or workflow.acted_since_backup
        if finding is None and possible and went_out and not explained:
            why = "Its workflow came to the action, but no look-up finds it."
            return Finding(possible[0], "unknown", why)
        return finding

    def _apply(self, file: CaseFile, finding: Finding | None, workflow: WorkflowFacts) -> tuple[Outcome, str]:
        if finding:
            operation = finding.candidate.operation
            operation.detail = f"{RECORD_LOST} {finding.why}"
            recovery.adopt(file, operation, finding.effect, finding.candidate.round_number, self.actor)
            outcome: Outcome = "adopted" if finding.effect == "verified" else "uncertain"
            return outcome, f"{operation.id}: {finding.why}"
        if (released := file.operation) and released.awaits_report:
            why = "Its caller may have used the release since the backup."
            released.detail = f"{RECORD_LOST} {why}"
            recovery.doubt_release(file, released)
            return "uncertain", f"{released.id}: {why}"
        if workflow.completed and file.live_round:
            recovery.review_again(file)
            return "reviewed_again", "It had ended without its action, so it needs new approvals."
        return "unchanged", ""

    async def _ask_temporal(self, file: CaseFile) -> WorkflowFacts:
        handle = self.signoff.temporal.get_workflow_handle(workflow_id(file.case.id))
        try:
            run = await handle.describe(rpc_timeout=TIMEOUT)
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            return WorkflowFacts()
        acted_at = await _acted_at(handle)
        is_first = run.start_time < file.case.created_at + FIRST_RUN_WITHIN
        return WorkflowFacts(
            completed=run.status == WorkflowExecutionStatus.COMPLETED,
            acted=bool(acted_at),
            acted_since_backup=any(time > file.case.progress_at for time in acted_at),
            whole=is_first and run.status == WorkflowExecutionStatus.RUNNING,
        )

    async def _find_lost_cases(self) -> None:
        """Those filed after the backup. Only their workflows know of them."""
        queue = self.signoff.settings.task_queue
        batch: dict[UUID, WorkflowExecution] = {}
        async for run in self.signoff.temporal.list_workflows("WorkflowType = 'case'", rpc_timeout=TIMEOUT):
            if run.task_queue == queue and run.status != WorkflowExecutionStatus.CONTINUED_AS_NEW:
                batch.setdefault(UUID(run.id.removeprefix("case-")), run)
            if len(batch) == LISTED_AT_ONCE:
                await self._end_lost(batch)
                batch = {}
        await self._end_lost(batch)

    async def _end_lost(self, runs: dict[UUID, WorkflowExecution]) -> None:
        for case_id in await restores.unknown_cases(self.signoff.database, list(runs)):
            run = runs[case_id]
            try:
                handle = self.signoff.temporal.get_workflow_handle(run.id)
                await handle.terminate(reason="Its case is not in the restored database", rpc_timeout=TIMEOUT)
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
            filed = f"Filed {run.start_time:%Y-%m-%d %H:%M %Z}."
            why = f"{filed} Any operation of its has an id that starts the same."
            if run.status == WorkflowExecutionStatus.RUNNING and await _acted_at(handle):
                why += (
                    " It had come to its action and was still running. If that was a grant, end it by hand."
                )
            self._note(str(case_id), "lost", why)

    def _note(self, case: str, outcome: Outcome, why: str) -> None:
        self.counts[outcome] += 1
        if outcome != "unchanged":
            self.on_outcome(case, outcome, why)


async def _acted_at(handle: WorkflowHandle[Any, Any]) -> list[datetime]:
    return [
        event.event_time.ToDatetime(UTC)
        async for event in handle.fetch_history_events(rpc_timeout=TIMEOUT)
        if event.activity_task_scheduled_event_attributes.activity_type.name == "act"
    ]


def _candidates(file: CaseFile, rounds: list[Round], known: set[str], later_rounds: int) -> list[Candidate]:
    """The likeliest first. A round that the backup lacks is asked about with the latest arguments."""
    case, spec = file.case, file.spec
    if case.status in FINAL_STATUSES:
        unsent = file.operation and file.operation.still_to_send
        return [Candidate(file.operation)] if file.operation and unsent else []
    facts = supplied.facts(file) | file.given(None)
    if rounds:
        facts |= rounds[-1].proposal.findings.facts | {"draft": rounds[-1].proposal.draft}
        facts |= supplied.facts(file) | {"request": case.request}
    latest = rounds[-1].proposal.action if rounds else plans.plan(spec, spec.action, facts)
    proposed = {round.number: round.proposal.action for round in rounds}

    def candidate(kind: OperationKind, action: PlannedAction, number: int = 0) -> Candidate:
        id = f"{case.id}-{number or kind}"
        return Candidate(Operation(id=id, case_id=case.id, review_id=None, kind=kind, action=action), number)

    first = case.round if file.live_round else case.round + 1
    numbers = [*range(first, case.round + later_rounds + 1), *range(1, first)]
    possible = [candidate("action", proposed.get(number, latest), number) for number in numbers]
    for kind in FOLLOW_UPS:
        if follow_up := getattr(spec, kind):
            possible.append(candidate(kind, plans.plan(spec, follow_up, facts)))
    return [one for one in possible if one.operation.id not in known]


async def _search(caller: Caller, file: CaseFile, possible: list[Candidate]) -> Finding | None:
    """None when none of them is at its destination. Raises CallError when that can't be read."""
    doubt = None
    for one in possible:
        operation = one.operation
        action = effects.action_of(file, operation)
        if action.look_up is None:
            # A follow-up has one id for good, so a destination that deduplicates takes no harm from it.
            if operation.kind == "action" or not action.deduplicates:
                doubt = doubt or Finding(possible[0], "unknown", f"Its {operation.kind} has no look_up.")
            continue
        try:
            found = await caller.fetch(file.playbook, action, operation)
        except CallError as error:
            if not (isinstance(error, UnknownValue) or (error.permanent and operation.action.unknown)):
                raise
            doubt = doubt or Finding(
                possible[0], "unknown", "Its look-up needs values that the backup lacks."
            )
            continue
        seen = destination.read_answer(action, operation, found)
        if seen == "not_found":
            continue
        # No round has the number 0. A look-up that shows the same for it reads a state, or an empty page.
        never_sent = operation.model_copy(update={"id": f"{file.case.id}-0"})
        control = await caller.fetch(file.playbook, action, never_sent)
        if destination.read_answer(action, never_sent, control) != seen:
            if seen == "delivered":
                return Finding(one, "verified", "The destination shows it.")
            why = "The destination has this operation, but not as the backup has it."
            return Finding(one, "unknown", why)
        # So it is no proof that the case was denied or expired, and its doubt is the likeliest candidate's.
        shows_something = operation.kind == "action" and not destination.is_hollow(found)
        if shows_something or seen == "delivered":
            why = f"The look-up of its {operation.kind} finds something, but can't tell who caused it."
            doubt = doubt or Finding(possible[0], "unknown", why)
    return doubt
