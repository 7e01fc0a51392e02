"""The step that runs an operation: recheck, send, look up, verify."""

from activities.calls.run import CallError, Sent
from activities.playbook import plans
from activities.review import effects, settle
from activities.review.casefile import CaseFile
from activities.review.effects import Seen
from activities.review.records import Operation
from activities.stepping import StepRun
from activities.store import cases
from activities.store.cases import clock
from workflows.messages import Position


async def act(run: StepRun) -> Position:
    file = await run.read()
    operation = file.operation
    if file.case.step != "act":
        return settle.position(file)
    if operation and effects.is_watched(file, operation):
        return await _reconcile(run, file, operation)
    if operation and (arrived := await _late_arrival(run, file)):
        return await run.finish(file, lambda locked: effects.adopt_late_arrival(locked, arrived))
    return await _first_attempt(run, file)


async def _first_attempt(run: StepRun, file: CaseFile) -> Position:
    round, directory = file.live_round, run.resources.directory
    standings = []
    if round:
        settle.settle(file)  # So that the reviewers asked about are today's.
        standings = [await directory.standing(vote.user, round.reviewers) for vote in round.approvals]
    async with run.changing() as file:
        settle.settle(file)
        oldest = clock() - effects.MAX_STANDING_AGE
        operation = effects.begin(file, {one.user: one for one in standings if one.checked_at >= oldest})
    # Only the attempt whose own transaction passed the point of no return gets here with an operation.
    if operation is None or operation.action.by_caller:
        return settle.position(file)
    return await _send(run, file, operation)


async def _reconcile(run: StepRun, file: CaseFile, operation: Operation) -> Position:
    seen = await _look_up(run, file, operation)
    if not effects.may_resend(file, operation, seen):
        return await _observe(run, operation, None, seen)
    async with run.changing() as file:
        won = file.operation == operation and effects.may_resend(file, operation, seen)
        if won:
            effects.note_resend(file, operation)
    return await _send(run, file, operation) if won else settle.position(file)


async def _send(run: StepRun, file: CaseFile, operation: Operation) -> Position:
    action, arguments = effects.action_of(file, operation), operation.action.arguments
    sent = await run.resources.caller.send(
        file.playbook, action, arguments, operation.id, operation.approvers
    )
    return await _observe(run, operation, sent, await _look_up(run, file, operation))


async def _observe(run: StepRun, operation: Operation, sent: Sent | None, seen: Seen) -> Position:
    async with run.changing() as file:
        current = file.operation
        if current and current.id == operation.id and effects.is_watched(file, current):
            effects.observe(file, current, sent.outcome if sent else None, sent.detail if sent else "", seen)
    return settle.position(file)


async def _look_up(run: StepRun, file: CaseFile, operation: Operation) -> Seen:
    action, arguments = effects.action_of(file, operation), operation.action.arguments
    if action.look_up is None:
        return "no_look_up"
    try:
        found = await run.resources.caller.look_up(file.playbook, action, arguments, operation.id)
    except CallError:
        return "unreadable"
    if found is None:
        return "not_found"
    delivered = plans.delivered(action, arguments, found)
    return "undecided" if delivered is None else "delivered" if delivered else "different"


async def _late_arrival(run: StepRun, file: CaseFile) -> Operation | None:
    """A call that was given up for lost can still have landed, and then another would double it."""
    if file.live_round is None:
        return None
    for earlier in await cases.operations(run.resources.database, file.case.id):
        if await _look_up(run, file, earlier) == "delivered":
            return earlier
    return None
