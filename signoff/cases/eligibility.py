"""Whether a command counts. Each refusal is a code that the clicker gets an explanation for."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from signoff.cases import seating
from signoff.cases.casefile import CaseFile
from signoff.cases.commands import DECISIONS, AdminChange, Command, Decision, Details, Facts
from signoff.cases.records import FINAL_STATUSES, Round, Status, Vote
from signoff.cases.seating import Roster
from signoff.playbook.invisible import spelled_out

Account = Literal["member", "guest", "external", "deactivated", "unchecked"]

# An approver must be shown every argument, and a modal holds no more than this.
MAX_ACTION_CHARACTERS = 40_000

# Refusals that newer data from Slack could overturn.
ABOUT_STANDING = ("not_reviewer", "not_your_turn", "needs_override", "guest", "external", "deactivated")


@dataclass(frozen=True)
class Standing:
    """What Slack says of a person. `holds` is the subset of a round's reviewers that names them."""

    user: str
    account: Account
    holds: frozenset[str]
    checked_at: datetime
    incomplete: bool = False
    stands_in_for: list["Standing"] = field(default_factory=list)
    # Who else could approve. It is there when this person could be needed at a later stage.
    roster: Roster | None = None


class Seat(NamedTuple):
    identity: Standing
    entitled_by: str
    stage: int


def refuse_by_state(file: CaseFile, command: Command) -> str | None:
    """The refusals that no later command can undo, so the bot may give them early."""
    return _refuse_by_case(file, command) or _refuse_after_restore(file, command) or _moved_on(file, command)


def state_of(file: CaseFile) -> str:
    """Stands for all that an admin's dialog shows of a case."""
    case, round, operation = file.case, file.round, file.operation
    state = (
        (case.status, case.round),
        round and (round.stage, round.awaiting),
        operation and (operation.id, operation.effect, operation.seen),
    )
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


def _moved_on(file: CaseFile, command: Command) -> str | None:
    case, details = file.case, command.details
    question = open_question(case.status, case.round)
    if isinstance(details, Facts) and details.shown_question not in (None, question):
        return "question_changed"
    if isinstance(details, AdminChange) and details.shown_state not in (None, state_of(file)):
        return "moved_on"
    return None


def open_question(status: Status, round_number: int) -> int:
    """The round whose question waits for an answer, or 0."""
    return round_number if status == "awaiting_info" else 0


def _refuse_after_restore(file: CaseFile, command: Command) -> str | None:
    """Ending the case would say that nothing was done. Its expiry waits too, which gives no more time."""
    ends_it = command.kind in ("deny", "withdraw", "cancel")
    late = command.kind in DECISIONS and file.round and command.received_at >= file.round.expires_at
    return "restored" if file.today.restored and (ends_it or late) else None


def _refuse_by_case(file: CaseFile, command: Command) -> str | None:
    case, operation = file.case, file.operation
    if command.kind in (*DECISIONS, "claim"):
        return _refuse_by_round(file, command)
    if isinstance(command.details, Facts) and (command.details.operation_id or "").startswith(str(case.id)):
        return "echo"
    if case.closed_at:
        went_out = case.status == "approved" and command.kind in ("withdraw", "cancel")
        return "too_late" if went_out else "closed"
    if command.kind in ("start", "recheck", "resolve", "report", "retry"):
        return None
    if case.status in FINAL_STATUSES:
        return "closed"
    if operation and operation.unresolved:
        return "too_late"
    return "too_late" if case.status == "failed" and command.kind != "cancel" else None


def _refuse_by_round(file: CaseFile, command: Command) -> str | None:
    round = file.round
    if round is None or round.review_id != command.review_id or round.state == "void":
        return "stale"
    if command.actor in round.voters:
        return "already_voted"
    if round.state in ("approved", "denied", "questioned"):
        return "already_decided"
    if round.state != "open":
        return "closed"
    return "nobody_to_ask" if command.kind == "ask" and file.case.has_unknown_sender else None


def vote_for(file: CaseFile, round: Round, command: Command, standing: Standing) -> Vote | str:
    """The vote that a decision on an open round becomes, or why it is refused."""
    if standing.account != "member":
        return standing.account
    if standing.user in file.case.barred:
        return "own_request"
    identities = identities_of(file, standing, exclude=round.without_a_say)
    overriding = command.kind == "approve" and round.needs_override
    seats = _seats(round, identities, overriding)
    if not seats:
        return _why_no_seat(round, standing, identities, overriding)
    if command.kind == "approve" and not can_be_approved(round):
        return "cannot_approve"
    if command.kind == "approve" and _meant_an_earlier_stage(round, identities, command.details):
        return "stage_passed"
    if command.kind == "approve" and (roster := standing.roster):
        seats = [
            seat
            for seat in seats
            if not seating.strands_a_place(round, roster, seat.stage, (standing.user, seat.identity.user))
        ]
        if not seats:
            return "needed_later"
    details = command.details
    if (overriding or command.kind in ("deny", "ask")) and not details.reason.strip():
        return "needs_reason"
    identity, entitled_by, stage = seats[0]
    return Vote(
        decision_id=command.id,
        kind=command.kind,
        user=standing.user,
        on_behalf_of=identity.user if identity is not standing else None,
        entitled_by=entitled_by,
        stage=stage,
        overrides=overriding,
        digest=round.digest,
        at=file.now,
        reason=details.reason,
        message=command.message,
    )


def _meant_an_earlier_stage(round: Round, identities: list[Standing], details: Details) -> bool:
    """Someone who had no place at the stage shown can only have meant their own, on a card that lags."""
    shown = details.shown_stage if isinstance(details, Decision) else None
    passed = round.stages[shown : round.stage][:1] if shown is not None else []
    return any(identity.holds.intersection(seats.awaited) for seats in passed for identity in identities)


def can_be_approved(round: Round) -> bool:
    action = round.proposal.action
    shown_in_full = sum(len(spelled_out(value)) for value in action.shown.values()) <= MAX_ACTION_CHARACTERS
    return shown_in_full and not action.unknown and bool(round.override or not round.declined)


def still_entitled(file: CaseFile, round: Round, vote: Vote, standing: Standing) -> bool:
    if standing.account != "member" or standing.user in file.case.barred:
        return False
    entitled = round.override if vote.overrides else round.stages[vote.stage].entitled
    return any(
        identity.user == (vote.on_behalf_of or vote.user) and identity.holds.intersection(entitled)
        for identity in identities_of(file, standing)
    )


def identities_of(file: CaseFile, standing: Standing, exclude: Collection[str] = ()) -> list[Standing]:
    """The person, then the absent colleagues whose place they may take."""
    return [
        identity
        for identity in (standing, *standing.stands_in_for)
        if identity.account == "member" and identity.user not in (*exclude, *file.case.barred)
    ]


def is_named_later(round: Round, standing: Standing) -> bool:
    """Whether the person, or a colleague whom they stand in for, is named at a later stage."""
    held = {name for one in (standing, *standing.stands_in_for) for name in one.holds}
    return any(held.intersection(seats.awaited) for seats in round.stages[(round.stage or 0) + 1 :])


def _seats(round: Round, identities: list[Standing], overriding: bool) -> list[Seat]:
    """Each place that the person could fill now, their own first."""
    current = round.stage
    if current is None:
        return []
    admitted = [] if overriding else round.stages[current].awaited
    if round.needs_override:
        admitted = [*admitted, *round.override]
    return [
        Seat(identity, reviewer, stage)
        for identity in identities
        for reviewer in admitted
        if reviewer in identity.holds
        for stage in (_own_stages(round, identity) if overriding else [current])
    ]


def _own_stages(round: Round, identity: Standing) -> list[int]:
    """An override fills a place in one of the person's own stages, so that it isn't left without them."""
    own = [index for index, seats in enumerate(round.stages) if identity.holds.intersection(seats.awaited)]
    return own or [0]


def _why_no_seat(round: Round, standing: Standing, identities: list[Standing], overriding: bool) -> str:
    if standing.incomplete:
        return "unchecked"
    held = {reviewer for identity in identities for reviewer in identity.holds}
    if not any(held.intersection(seats.awaited) for seats in round.stages):
        return "not_reviewer"
    return "needs_override" if overriding else "not_your_turn"
