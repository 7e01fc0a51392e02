"""What admins and auditors read: lists of cases, the backlog, and all that is stored of one case."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from pydantic import BaseModel

from signoff.cases.commands import Command
from signoff.cases.records import Event, Evidence, Note, Operation, Round, Status
from signoff.store.database import Executor, queries
from signoff.store.incidents import Incident

sql = queries(__file__)


@dataclass(frozen=True)
class Query:
    """With both a requester and reviewers, a case of either matches. `reviewers` are names for `reviewer`."""

    playbooks: list[str]
    statuses: list[str]
    open: list[bool]
    requester: str | None
    reviewer: str | None
    reviewers: list[str] | None
    since: datetime
    before: datetime
    before_id: UUID


class Listed(BaseModel):
    """`summary` can quote evidence, so it is None in the reader's own cases."""

    number: str
    playbook: str
    status: Status
    requester: str
    created_at: datetime
    held: bool
    waiting_for: list[str]
    summary: str | None


class Backlog(BaseModel):
    incidents: int
    commands: int
    messages: int
    held: int


class Record(BaseModel):
    events: list[Event]
    rounds: list[Round]
    commands: list[Command]
    evidence: list[Evidence]
    notes: list[Note]
    operations: list[Operation]


async def listed(executor: Executor, query: Query, actor: str, limit: int) -> list[Listed]:
    return [Listed(**row) async for row in sql.listed(executor, q=query, actor=actor, limit=limit)]


async def backlog(executor: Executor, most: int) -> Backlog:
    """Each count stops at `most`."""
    return Backlog(**await sql.backlog(executor, most=most))


async def open_incidents(
    executor: Executor, actor: str, after: int, limit: int
) -> list[tuple[Incident, bool]]:
    """The oldest first, each with whether it is about the actor's own request."""
    rows = sql.open_incidents(executor, actor=actor, after=after, limit=limit)
    return [(Incident(**row), row["own"]) async for row in rows]


async def record(executor: Executor, case_id: UUID) -> Record:
    return Record.model_validate_json((await sql.record(executor, id=case_id))["record"])
