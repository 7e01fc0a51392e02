"""The life of an operation, from the point of no return to what is known of its effect."""

from datetime import timedelta
from typing import Literal

from activities.playbook import plans
from activities.playbook.schema import Action
from activities.review import judge, outcomes, proposals, waits
from activities.review.casefile import CaseFile, receipt_key
from activities.review.judge import Standing
from activities.review.records import NEWS, TIDYING, Effect, Operation, OperationKind, Round

# What a look-up showed. "undecided" means found, with a delivery check that has no answer.
Seen = Literal["delivered", "different", "undecided", "not_found", "unreadable", "no_look_up"]

MAX_STANDING_AGE = timedelta(seconds=60)
# Look-ups 1, 2, 4 and 8 seconds apart allow for a destination whose reads lag its writes.
PATIENT_CHECKS = 5
MAX_CHECK_INTERVAL = timedelta(minutes=30)
TIME_TO_REOPEN = timedelta(days=7)


def action_of(file: CaseFile, operation: Operation) -> Action:
    action: Action = getattr(file.spec, operation.kind)
    return action


def follow_up(file: CaseFile, kind: OperationKind) -> None:
    """Queues the playbook's step for a denial or an expiry. Without one, the case closes."""
    action = getattr(file.spec, kind)
    if action is None:
        file.close()
        return
    round = file.round
    facts = round.proposal.findings.facts | {"draft": round.proposal.draft} if round else {}
    planned = plans.plan(file.spec, action, facts | {"request": file.case.request})
    operation = Operation(
        id=f"{file.case.id}-{kind}", case_id=file.case.id, review_id=None, kind=kind, action=planned
    )
    _keep(file, operation)
    file.case.step = "act"
    if planned.unknown:
        operation.detail = f"Not sent, because nothing is known for {', '.join(planned.unknown)}."
        record(file, operation, "refused")


def begin(file: CaseFile, standings: dict[str, Standing]) -> Operation | None:
    """The point of no return. The caller has applied what is due, and saves only if nothing changed."""
    case, operation, round = file.case, file.operation, file.live_round
    if case.step != "act" or file.pending:
        return None
    if round is None and (operation is None or operation.effect != "none"):
        return None
    if file.today.holds_actions:
        case.step, case.held = "wait", True
        file.log("action_held")
        if round:
            file.touch(round)
        return None
    if round:
        operation = _approved_operation(file, round, standings)
    if operation is None:
        return None
    operation.attempted_at, operation.sends = file.now, 1
    record(file, operation, "attempted")
    if operation.action.by_caller:
        _release(file, operation)
    return operation


def _release(file: CaseFile, operation: Operation) -> None:
    """The caller runs the action, and the case waits for its report."""
    file.case.step, operation.check_at = "wait", file.now + file.spec.action.report_within
    if file.round:
        file.touch(file.round)
    outcomes.announce(file)


def takes_report(operation: Operation) -> bool:
    """Also for a release that a restore has put in doubt, since its caller knows what it did."""
    released = operation.action.by_caller and operation.sends > 0
    return released and operation.unresolved and operation.vouched_by is None


def take_report(file: CaseFile, operation: Operation, actor: str, happened: bool, detail: str) -> None:
    operation.vouched_by, operation.detail = actor, detail
    if happened and file.spec.action.look_up:
        operation.effect, operation.checks = "attempted", 0
        operation.check_at, file.case.step = file.now, "act"
        _keep(file, operation)
    else:
        record(file, operation, "vouched" if happened else "absent", actor)


def _approved_operation(file: CaseFile, round: Round, standings: dict[str, Standing]) -> Operation | None:
    case, action = file.case, round.proposal.action
    if round.state != "approved" or round.stage is not None:
        raise RuntimeError("An action was due for a round that lacks its approvals")
    if any(vote.user not in standings for vote in round.approvals):
        return None
    if not all(judge.still_entitled(file, round, vote, standings[vote.user]) for vote in round.approvals):
        file.look_again("access_lost")
        return None
    facts = round.proposal.findings.facts | {
        "request": case.request,
        "threshold": proposals.thresholds_today(file),
    }
    current = proposals.round_digest(case.revision, facts, action.arguments)
    if any(vote.digest != current for vote in round.approvals):
        file.look_again("digest_changed")
        return None
    return Operation(
        id=f"{case.id}-{round.number}",
        case_id=case.id,
        review_id=round.review_id,
        kind="action",
        action=action,
        approvers=[vote.user for vote in round.approvals],
    )


def is_watched(file: CaseFile, operation: Operation) -> bool:
    """Whether news from the destination can still change the case."""
    return operation.unresolved or (operation.effect == "missing" and file.case.status == "failed")


def may_resend(file: CaseFile, operation: Operation, seen: Seen) -> bool:
    return (
        operation.effect == "attempted"
        and operation.reply is None
        and seen in ("not_found", "no_look_up")
        and action_of(file, operation).deduplicates
        and not file.today.holds_actions
        and _time_for_an_attempt(file, operation, timedelta(0))
    )


def _time_for_an_attempt(file: CaseFile, operation: Operation, after: timedelta) -> bool:
    action = action_of(file, operation)
    needed = sum((call.timeout for call in (action.run, action.look_up) if call), timedelta(0))
    return file.now + after + needed <= (operation.attempted_at or file.now) + waits.ACTION_BUDGET


def note_resend(file: CaseFile, operation: Operation) -> None:
    operation.sends += 1
    _keep(file, operation)
    file.log("action_resent", operation_id=operation.id, sends=operation.sends)


def observe(file: CaseFile, operation: Operation, reply: str | None, detail: str, seen: Seen) -> None:
    """Takes in the destination's reply to a send, if there was one, and the look-up that followed."""
    if reply == "accepted" or seen in ("delivered", "different", "undecided"):
        if operation.reply != "accepted":
            operation.checks = 0
        operation.reply = "accepted"
    elif reply in ("conflict", "refused"):
        operation.reply, operation.checks = "conflict" if reply == "conflict" else "refused", 0
    operation.detail = detail or operation.detail
    operation.checks += 1
    wait = min(timedelta(seconds=2 ** min(operation.checks - 1, 20)), MAX_CHECK_INTERVAL)
    effect = _effect(file, operation, seen, wait)
    # A late arrival can still settle what is unknown or missing, so the look-ups go on.
    goes_on = effect == "attempted" or (effect in ("unknown", "missing") and seen != "no_look_up")
    operation.check_at = file.now + wait if goes_on else None
    file.case.step = "wait"
    _keep(file, operation)
    if effect != operation.effect:
        record(file, operation, effect, operation.vouched_by if effect == "vouched" else None)


def _effect(file: CaseFile, operation: Operation, seen: Seen, wait: timedelta) -> Effect:
    if seen == "delivered":
        return "verified"
    if operation.effect == "missing" or (operation.effect == "unknown" and operation.reply != "accepted"):
        return operation.effect
    patient = operation.checks < PATIENT_CHECKS and seen != "no_look_up"
    if operation.action.by_caller:
        return _effect_of_release(operation, seen, patient)
    in_time = _time_for_an_attempt(file, operation, wait)
    if operation.reply == "accepted":
        if seen in ("no_look_up", "undecided") or (seen == "unreadable" and not in_time):
            return "unverified"
        return operation.effect if patient or seen == "unreadable" else "missing"
    # After a send that got no reply, a rejection proves nothing: that send may be its cause, and yet land.
    if operation.reply and operation.sends == 1:
        return operation.reply
    resends = operation.reply is None and action_of(file, operation).deduplicates and in_time
    return "attempted" if patient or resends else "unknown"


def _effect_of_release(operation: Operation, seen: Seen, patient: bool) -> Effect:
    """The caller has reported success or has run out of time, and no look-up has confirmed the action."""
    if operation.vouched_by is None:
        return "unverified"
    if patient and seen != "undecided":
        return "attempted"
    return "missing" if seen in ("not_found", "different") else "vouched"


def late_effect(operation: Operation, seen: Seen) -> Effect | None:
    """What a look-up adds to the story of an operation that was given up for lost."""
    if seen == "different":
        return None if operation.effect == "missing" else "missing"
    return "verified" if seen == "delivered" else "unverified" if seen == "undecided" else None


def adopt_late_arrival(file: CaseFile, operation: Operation, effect: Effect) -> None:
    """An earlier operation is at the destination after all, so nothing more is sent."""
    file.end_round("void", "earlier_action_arrived")
    record(file, operation, effect)


def _keep(file: CaseFile, operation: Operation) -> None:
    file.operation, file.case.operation_id = operation, operation.id
    file.changes.operations[operation.id] = operation


def record(file: CaseFile, operation: Operation, effect: Effect, actor: str | None = None) -> None:
    """Writes the effect receipt, and moves the case on when the effect is settled."""
    operation.effect = effect
    _keep(file, operation)
    file.log("effect", actor, operation_id=operation.id, effect=effect)
    if effect == "attempted":
        return
    if effect not in ("unknown", "missing"):
        operation.check_at = None
    if subject := operation.review_id or (file.round and file.round.review_id):
        file.redraw(subject, NEWS)
    if effect == "unknown":
        return
    if operation.kind != "action":
        operation.check_at = None
        file.close()
    elif effect == "conflict":
        file.look_again("conflict", fresh_evidence=True)
    elif effect in ("verified", "unverified", "vouched"):
        file.conclude("approved")
        outcomes.announce(file)
        file.close()
    else:
        _fail(file, operation)


def _fail(file: CaseFile, operation: Operation) -> None:
    """The case stays open for a while, so that an admin can send it back to review."""
    case = file.case
    case.status, case.step, case.deadline = "failed", "wait", file.now + TIME_TO_REOPEN
    file.redraw(receipt_key(case), TIDYING)
    outcomes.announce(file)
    for person in (case.requester, *operation.approvers):
        file.show("failure", person, operation.id, effect=operation.effect, detail=operation.detail)
