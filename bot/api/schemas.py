"""The bodies of requests and responses."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from activities.review.casefile import CaseFile
from activities.review.records import Command, Effect, PolicyResult, Status
from bot.operations.health import Health, Verdict

Key = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Person = Annotated[str, Field(max_length=254, pattern=r"^([UW][A-Z0-9]+|[^@\s\x00]+@[^@\s\x00]+)$")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class NewCase(Body):
    playbook: Key
    key: Key | None = None
    requester: Person
    filed_by: Person | None = Field(
        None, description="Who files it for the requester. They can't approve it."
    )
    input: dict[str, Any]


class NewFacts(Body):
    key: Key
    note: str = Field("", max_length=3000)
    input: dict[str, Any] = {}
    operation_id: Key | None = None


class Decision(BaseModel):
    decision_id: str
    review_id: str | None
    reviewer: str
    decision: str
    accepted: bool
    reason: str | None = Field(
        description="Why it was refused, as a code, or else the reviewer's own reason."
    )
    at: datetime


class Action(BaseModel):
    operation_id: str
    arguments: dict[str, Any]
    effect: Effect
    vouched_by: str | None


class CaseView(BaseModel):
    id: str
    playbook: str
    requester: str
    input: dict[str, Any]
    status: Status
    health: Verdict
    health_evidence: str
    next_step: str
    round: int
    policy_result: PolicyResult | None
    decisions: list[Decision]
    action: Action | None
    created_at: datetime
    closed_at: datetime | None


class Receipt(BaseModel):
    command_id: str
    outcome: str = Field(description='"pending", "accepted", or why it was refused.')


def case_view(file: CaseFile, health: Health, decisions: list[Command]) -> CaseView:
    case, operation, action = file.case, file.operation, None
    if operation and operation.kind == "action":
        action = Action(
            operation_id=operation.id,
            arguments=operation.action.arguments,
            effect=operation.effect,
            vouched_by=operation.vouched_by,
        )
    return CaseView(
        id=case.number,
        playbook=case.playbook,
        requester=case.requester,
        input=case.request,
        status=case.status,
        health=health.verdict,
        health_evidence=health.evidence,
        next_step=health.next_step,
        round=case.round,
        policy_result=case.policy_result,
        decisions=[_decision(command) for command in decisions if command.outcome],
        action=action,
        created_at=case.created_at,
        closed_at=case.closed_at,
    )


def _decision(command: Command) -> Decision:
    accepted = command.outcome == "accepted"
    return Decision(
        decision_id=command.id,
        review_id=command.review_id,
        reviewer=command.actor,
        decision=command.kind,
        accepted=accepted,
        reason=(command.details.reason or None) if accepted else command.outcome,
        at=command.received_at,
    )
