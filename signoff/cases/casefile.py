"""One case in memory, with the changes that are still to be written."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from signoff.cases.records import (
    ANSWER,
    DECISIONS,
    TIDYING,
    Case,
    Command,
    Event,
    Message,
    Note,
    Operation,
    Round,
    RoundState,
    Status,
    Webhook,
)
from signoff.playbook.load import Playbook
from signoff.playbook.schema import Spec
from signoff.playbook.thresholds import Table


@dataclass(frozen=True)
class Today:
    """What a case doesn't pin: who reviews, the thresholds, and whether actions may run."""

    spec: Spec
    thresholds: Table
    policy_version: int
    paused: bool
    # The thresholds come from another system, which has not confirmed them in the last minute.
    unconfirmed: bool = False
    # The database may lack an action that has run, so the case may neither act nor end without one.
    restored: bool = False
    # Goes up with each new version of the playbook or of its thresholds.
    revision: int = 0

    @property
    def holds_actions(self) -> bool:
        return self.paused or self.unconfirmed or self.restored


@dataclass
class Changes:
    rounds: dict[str, Round] = field(default_factory=dict)
    operations: dict[str, Operation] = field(default_factory=dict)
    commands: dict[str, Command] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    webhooks: list[Webhook] = field(default_factory=list)
    redraws: dict[str, int] = field(default_factory=dict)


@dataclass
class CaseFile:
    case: Case
    playbook: Playbook
    today: Today
    now: datetime
    round: Round | None = None
    operation: Operation | None = None
    pending: list[Command] = field(default_factory=list)
    changes: Changes = field(default_factory=Changes)
    version: str = ""

    @property
    def spec(self) -> Spec:
        return self.playbook.spec

    @property
    def live_round(self) -> Round | None:
        """The round that is collecting votes, or has them all and has not been acted on."""
        round, operation = self.round, self.operation
        if round is None or round.state not in ("open", "approved"):
            return None
        acted_on = operation and operation.review_id == round.review_id and not operation.still_to_send
        return round if self.case.status in ("awaiting_review", "acting") and not acted_on else None

    def log(self, kind: str, actor: str | None = None, **data: Any) -> None:
        case = self.case
        self.changes.events.append(
            Event(case_id=case.id, playbook=case.playbook, at=self.now, kind=kind, actor=actor, data=data)
        )

    def show(self, kind: str, recipient: str, topic: str, review_id: str | None = None, **data: Any) -> None:
        """Queues a Slack message, once for each kind, recipient and topic."""
        self.changes.messages.append(
            Message(
                key=f"{kind}:{topic}:{recipient}",
                kind=kind,
                recipient=recipient,
                case_id=self.case.id,
                review_id=review_id,
                data=data,
            )
        )

    def tell_followers(self, kind: str, topic: str, **data: Any) -> None:
        for person in self.case.followers:
            self.show(kind, person, topic, **data)

    def redraw_receipt(self) -> None:
        self.redraw(f"receipt:{self.case.id}:{self.case.requester}", TIDYING)

    def redraw(self, subject: str, priority: int = ANSWER) -> None:
        """Marks the messages about a review id, or the case's receipt, as out of date."""
        self.changes.redraws[subject] = min(priority, self.changes.redraws.get(subject, priority))

    def touch(self, round: Round, priority: int | None = ANSWER) -> None:
        self.changes.rounds[round.review_id] = round
        if priority is not None:
            self.redraw(round.review_id, priority)

    def receive(self, command: Command) -> None:
        self.case.last_seq += 1
        command.seq = self.case.last_seq
        self.pending.append(command)
        self.changes.commands[command.id] = command

    def answer(self, command: Command, outcome: str) -> None:
        command.outcome = outcome
        self.pending = [other for other in self.pending if other.id != command.id]
        self.changes.commands[command.id] = command
        accepted = outcome == "accepted"
        if command.kind not in ("start", "recheck"):
            self.log(
                "command_accepted" if accepted else "command_refused",
                command.actor,
                command_id=command.id,
                command=command.kind,
                review_id=command.review_id,
                outcome=outcome,
            )
        reply_to = command.reply_to
        # The card itself answers whoever changed it.
        if reply_to and not (accepted and reply_to.on_card and command.kind in (*DECISIONS, "claim")):
            self.changes.messages.append(answer_message(command, outcome))

    def end_round(self, state: RoundState, because: str | None = None, priority: int = ANSWER) -> None:
        round = self.round
        if round is None or round.state not in ("open", "questioned", "approved"):
            return
        round.state, round.ended_because, round.awaiting = state, because, []
        self.touch(round, priority)
        if (operation := self.operation) and operation.effect == "unsent":
            operation.check_at = None
            self.changes.operations[operation.id] = operation
        self.log("round_ended", review_id=round.review_id, state=state, because=because)

    def gather_again(self, because: str, *, fresh_evidence: bool = False) -> None:
        """Voids the round, with its votes, and starts the work towards the next one."""
        self.end_round("void", because, TIDYING if because == "policy_changed" else ANSWER)
        case = self.case
        case.status, case.step, case.held, case.findings = "gathering", "gather", False, None
        case.look += 1
        if fresh_evidence:
            case.fresh_from_look = case.look

    def conclude(self, status: Status, **told: Any) -> None:
        """Gives the case its final status, and tells its followers."""
        case = self.case
        case.status, case.step, case.held, case.quiet_until = status, "wait", False, None
        self.log("case_concluded", status=status)
        self.tell_followers("outcome", str(case.id), status=status, **told)
        self.redraw_receipt()

    def close(self) -> None:
        self.case.step, self.case.closed_at = "closed", self.now


def answer_message(command: Command, outcome: str) -> Message:
    reply_to = command.reply_to
    return Message(
        key=f"answer:{command.id}:{outcome}",
        kind="answer",
        recipient=command.actor,
        case_id=command.case_id,
        data={
            "command_id": command.id,
            "command": command.kind,
            "review_id": command.review_id,
            "outcome": outcome,
            "channel": reply_to.channel if reply_to else None,
            "thread_ts": reply_to.thread_ts if reply_to else None,
            "view": reply_to.view.model_dump() if reply_to and reply_to.view else None,
        },
        priority=ANSWER,
    )
