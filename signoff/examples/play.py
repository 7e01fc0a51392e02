"""Takes an example's request through its case in memory, as the steps would. Waiting takes no time."""

from dataclasses import dataclass, field

from signoff import dry_run
from signoff.calls.evidence import read_thresholds
from signoff.calls.run import Caller
from signoff.cases import effects, grants, settle
from signoff.cases.casefile import CaseFile
from signoff.cases.commands import DETAILS, Command, CommandKind
from signoff.cases.eligibility import Standing
from signoff.cases.handlers import Checked
from signoff.cases.records import UNKNOWN_SENDER
from signoff.cases.rounds import Round
from signoff.examples.canned import CannedServices
from signoff.examples.schema import Example
from signoff.playbook.load import Playbook

MAX_STEPS = 2000


@dataclass
class Played:
    """With no `file`, the trigger ignored the event."""

    services: CannedServices
    requester: str = ""
    file: CaseFile | None = None
    first_round: Round | None = None
    refusal: str | None = None
    standings: dict[str, Standing] = field(default_factory=dict)


async def play(playbook: Playbook, example: Example) -> Played:
    """Raises InputError or PlaybookError."""
    spec, person, values = playbook.spec, example.requester, example.request or {}
    played, requester = Played(CannedServices(playbook, example.answers), person.email), person.id
    if example.event is not None:
        triggered = spec.triggers[example.trigger or next(iter(spec.triggers))].read(example.event)
        if triggered is None:
            return played
        values, played.requester = triggered.input, triggered.person or "unknown"
        requester = requester if triggered.person else UNKNOWN_SENDER + triggered.sender
    async with Caller(played.services) as caller:
        table = await read_thresholds(caller, playbook)
        file = played.file = dry_run.new_case(playbook, table, values, requester)
        played.first_round = (await dry_run.first_round(caller, file, dict(person))).round.model_copy(
            deep=True
        )
        _decide(played, file, example.decision)
        await _carry_out(played, file, caller)
        if "undo" in example.answers:
            await _undo(played, file, caller)
    return played


def _decide(played: Played, file: CaseFile, decision: str | None) -> None:
    round = file.round
    assert round is not None
    if decision == "expire":
        file.now = round.expires_at
    elif decision in ("deny", "cancel"):
        _give(played, file, round, "deny" if decision == "deny" else "cancel")
    while (
        decision == "approve" and file.live_round and file.live_round.state == "open" and not played.refusal
    ):
        _give(played, file, round, "approve")


def _give(played: Played, file: CaseFile, round: Round, kind: CommandKind) -> None:
    """From someone new, who is among all of the round's reviewers."""
    person = f"UREVIEWER{file.case.last_seq + 1}"
    standing = played.standings[person] = Standing(person, "member", frozenset(round.reviewers), file.now)
    command = Command(
        id=person,
        case_id=file.case.id,
        kind=kind,
        actor=person,
        review_id=round.review_id,
        details=DETAILS[kind](reason="An example"),
        received_at=file.now,
    )
    file.receive(command)
    settle.settle(file, Checked(command.id, standing))
    played.refusal = None if command.outcome == "accepted" else command.outcome


async def _carry_out(played: Played, file: CaseFile, caller: Caller) -> None:
    """Until it is settled, an admin is asked, or it is pending and the look-up has no more to say."""
    for _ in range(MAX_STEPS):
        settle.settle(file)
        position, effect = settle.position(file), file.operation and file.operation.effect
        waits = effect in ("attempted", "unsent") or (
            effect == "pending" and played.services.has_news("look_up")
        )
        if position.step == "act":
            await _act(played, file, caller)
        elif position.wake_at and waits:
            file.now = position.wake_at
        else:
            return


async def _act(played: Played, file: CaseFile, caller: Caller) -> None:
    operation = file.operation
    if operation and operation.unresolved:
        looked_up = await caller.look_up(file.playbook, effects.action_of(file, operation), operation)
        if not effects.may_resend(file, operation, looked_up.seen):
            effects.observe(file, operation, None, looked_up)
            return
        effects.note_resend(file, operation)
    else:
        round, before = file.live_round, None
        if round and round.proposal.action.undo and not grants.is_its_own_thing(file.spec):
            before = await caller.access(file.playbook, effects.operation_for(file, round))
        operation = effects.begin(file, played.standings, before)
    if operation and not operation.action.by_caller:
        played.services.operation_id = operation.id
        attempt = await caller.attempt(file.playbook, effects.action_of(file, operation), operation)
        effects.observe(file, operation, *attempt)


async def _undo(played: Played, file: CaseFile, caller: Caller) -> None:
    """Until the grant has ended, or there are no more answers."""
    services, action = played.services, file.operation
    while (
        action
        and (due := grants.due_at(file))
        and (services.has_news("undo") or services.has_news("look_up"))
    ):
        file.now = max(file.now, due)
        if file.undo:
            grants.observe(file, None, await caller.access(file.playbook, action))
            file.now = grants.due_at(file) or file.now
        if grants.may_send(file) and (undo := grants.begin_undo(file)):
            sent = await caller.send(file.playbook, grants.undo_action(file.spec), undo)
            grants.observe(file, sent, await caller.access(file.playbook, action))
