"""The step that runs an operation: recheck, send, look up, verify."""

from activities.calls.run import CallError, Sent
from activities.playbook import plans
from activities.review import effects, settle
from activities.review.casefile import CaseFile
from activities.review.effects import Seen
from activities.review.records import Effect, Operation
from activities.stepping import BackOff, StepRun
from activities.store import cases
from activities.store.cases import clock
from workflows.messages import Position

LOOK_AGAIN_SECONDS = 10


async def act(run: StepRun, file: CaseFile) -> Position:
    operation = file.operation
    if operation and effects.is_watched(file, operation):
        return await _reconcile(run, file, operation)
    if operation and (arrived := await _late_arrival(run, file)):
        return await run.finish(file, lambda current: effects.adopt_late_arrival(current, *arrived))
    return await _first_attempt(run, file)


async def _first_attempt(run: StepRun, file: CaseFile) -> Position:
    round, directory = file.live_round, run.resources.directory
    standings = (
        [await directory.standing(vote.user, round.reviewers) for vote in round.approvals] if round else []
    )

    def begin(current: CaseFile) -> Operation | None:
        settle.settle(current)
        oldest = clock() - effects.MAX_STANDING_AGE
        return effects.begin(current, {one.user: one for one in standings if one.checked_at >= oldest})

    file, operation = await run.commit(file, begin)
    # Only the attempt whose own commit passed the point of no return gets here with an operation.
    if operation is None or operation.action.by_caller:
        return settle.position(file)
    return await _send(run, file, operation)


async def _reconcile(run: StepRun, file: CaseFile, operation: Operation) -> Position:
    seen, looked_at = await _look_up(run, file, operation), operation.model_copy()
    if not effects.may_resend(file, operation, seen):
        return await _observe(run, file, operation.id, None, seen)

    def claim_resend(current: CaseFile) -> Operation | None:
        latest = current.operation
        if latest is None or latest != looked_at or not effects.may_resend(current, latest, seen):
            return None
        effects.note_resend(current, latest)
        return latest

    file, claimed = await run.commit(file, claim_resend)
    return await _send(run, file, claimed) if claimed else settle.position(file)


async def _send(run: StepRun, file: CaseFile, operation: Operation) -> Position:
    action, arguments = effects.action_of(file, operation), operation.action.arguments
    sent = await run.resources.caller.send(
        file.playbook, action, arguments, operation.id, operation.approvers
    )
    return await _observe(run, file, operation.id, sent, await _look_up(run, file, operation))


async def _observe(
    run: StepRun, file: CaseFile, operation_id: str, sent: Sent | None, seen: Seen
) -> Position:
    def observe(current: CaseFile) -> None:
        operation = current.operation
        if operation and operation.id == operation_id and effects.is_watched(current, operation):
            effects.observe(
                current, operation, sent.outcome if sent else None, sent.detail if sent else "", seen
            )

    return await run.conclude(file, observe)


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


async def _late_arrival(run: StepRun, file: CaseFile) -> tuple[Operation, Effect] | None:
    """A call that was given up for lost can still have landed, and then another would double it."""
    earlier = await cases.operations(run.resources.database, file.case.id) if file.live_round else []
    for operation in earlier:
        if operation.effect in ("absent", "missing"):
            seen = await _look_up(run, file, operation)
            if seen == "unreadable":
                raise BackOff(LOOK_AGAIN_SECONDS)
            if effect := effects.late_effect(operation, seen):
                return operation, effect
    return None
