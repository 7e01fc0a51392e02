"""The bodies of responses."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from bot.services.access import Program
from bot.services.health import Health, Verdict
from signoff.cases import outcomes
from signoff.cases.casefile import CaseFile
from signoff.cases.commands import Command
from signoff.cases.operations import Effect, GrantState
from signoff.cases.outcomes import UUID_MEANING
from signoff.cases.records import Evidence, PolicyResult, Recommendation, Status
from signoff.playbook.policy import Policy
from signoff.store.reports import Metrics

_NEEDS_EVIDENCE = "Null for a token that doesn't read evidence."


class Decision(BaseModel):
    decision_id: str
    review_id: str | None
    reviewer: str
    decision: str
    accepted: bool
    reason: str | None = Field(
        description="Why it was refused, as a code, or else the reviewer's own reason. "
        "A token that doesn't read evidence gets only codes and questions."
    )
    at: datetime


class Action(BaseModel):
    """A record of what was sent or released. Permission to act comes only from the case's outcome."""

    operation_id: str
    arguments: dict[str, Any] | None = Field(description=_NEEDS_EVIDENCE)
    effect: Effect
    vouched_by: str | None


class TimedGrant(BaseModel):
    holder: str
    state: GrantState
    ends_at: datetime
    undo: Effect | None = Field(description="What is known of the undo, once it has begun.")


class Grounds(BaseModel):
    """What the latest round rests on, without the fields that the playbook keeps from Slack."""

    items: list[Evidence]
    policy: Policy
    policy_version: int
    recommendation: Recommendation | None


class CaseView(BaseModel):
    id: str
    uuid: UUID = Field(description=UUID_MEANING)
    playbook: str
    requester: str
    input: dict[str, Any]
    status: Status
    health: Verdict
    health_evidence: str | None = Field(description=_NEEDS_EVIDENCE)
    next_step: str
    round: int
    policy_result: PolicyResult | None
    decided_by: Literal["people", "policy"] | None
    decisions: list[Decision]
    action: Action | None
    grant: TimedGrant | None
    created_at: datetime
    closed_at: datetime | None
    evidence: Grounds | None = Field(None, description="When asked for, once a round has opened.")
    metrics: Metrics | None = Field(None, description="When asked for.")


class ListedCase(BaseModel):
    id: str
    playbook: str
    status: Status
    requester: str
    created_at: datetime


class CasePage(BaseModel):
    cases: list[ListedCase]
    next: str | None


class Receipt(BaseModel):
    command_id: str
    outcome: str = Field(description='"pending", "accepted", or why it was refused.')
    duplicate_of: str | None = Field(None, description='The other case, if the outcome is "duplicate".')


class Error(BaseModel):
    error: str
    problems: dict[str, str] = Field({}, description="What is wrong with each field.")


def case_view(file: CaseFile, health: Health, decisions: list[Command], reader: Program) -> CaseView:
    case, operation, action = file.case, file.operation, None
    if operation and operation.kind == "action":
        action = Action(
            operation_id=operation.id,
            arguments=operation.action.arguments if reader.reads_evidence else None,
            effect=operation.effect,
            vouched_by=operation.vouched_by,
        )
    return CaseView(
        id=case.number,
        uuid=case.id,
        playbook=case.playbook,
        requester=case.requester,
        input=case.request,
        status=case.status,
        health=health.verdict,
        health_evidence=health.evidence if reader.reads_evidence else None,
        next_step=health.next_step,
        round=case.round,
        policy_result=case.policy_result,
        decisions=[_decision(command, reader) for command in decisions if command.outcome],
        decided_by=outcomes.decided_by(file),
        action=action,
        grant=TimedGrant(**dict(file.grant), undo=file.undo.effect if file.undo else None)
        if file.grant
        else None,
        created_at=case.created_at,
        closed_at=case.closed_at,
    )


def _decision(command: Command, reader: Program) -> Decision:
    accepted = command.outcome == "accepted"
    reason = command.details.reason if reader.reads_evidence or command.kind == "ask" else ""
    return Decision(
        decision_id=command.id,
        review_id=command.review_id,
        reviewer=command.actor,
        decision=command.kind,
        accepted=accepted,
        reason=(reason or None) if accepted else command.outcome,
        at=command.received_at,
    )
