"""What a restored case becomes, given what was found out about the time after its backup."""

from signoff.cases import effects, outcomes
from signoff.cases.casefile import CaseFile
from signoff.cases.records import FINAL_STATUSES, Effect, Operation, Status

_LED_TO: dict[str, Status] = {"on_denial": "denied", "on_expiry": "expired"}


def adopt(file: CaseFile, operation: Operation, effect: Effect, round_number: int, actor: str) -> None:
    """Records an operation that the backup lacks, so that nothing is sent in its place."""
    case, round, earlier = file.case, file.live_round, file.operation
    file.log("operation_recovered", actor, operation_id=operation.id, effect=effect)
    if earlier and earlier.unresolved:
        if effect == "unknown":
            effects.record(file, earlier, "unknown")
            return
        # The case went on to a later round, which it does only after an operation without effect.
        earlier.effect, earlier.check_at = "absent", None
        file.changes.operations[earlier.id] = earlier
    if round and round.state == "approved" and operation.kind == "action" and round.number == round_number:
        operation.review_id, operation.approvers = round.review_id, [vote.user for vote in round.approvals]
        operation.on_behalf_of = [vote.on_behalf_of for vote in round.approvals if vote.on_behalf_of]
    else:
        file.end_round("void", "restored")
    # A later round must not take this operation's number.
    case.round = max(case.round, round_number)
    case.step, case.held, case.quiet_until = "wait", False, None
    if operation.kind == "action":
        case.status = "acting"
    elif case.status not in FINAL_STATUSES:
        file.conclude(_LED_TO[operation.kind], message="", waiting_for=case.status)
        outcomes.announce(file)
    effects.record(file, operation, effect)


def doubt_release(file: CaseFile, operation: Operation) -> None:
    """The caller may have used it since the backup. A report, a look-up or an admin settles that."""
    operation.check_at = file.now
    effects.record(file, operation, "unknown")


def review_again(file: CaseFile) -> None:
    """The case had ended without its action, so the approvals in the backup were not the last word."""
    if file.live_round:
        file.gather_again("restored", fresh_evidence=True)
