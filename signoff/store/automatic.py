"""What automatic approval needs of other cases: objections, budgets, the day's list, and the past."""

from collections.abc import AsyncIterator
from datetime import UTC, date, datetime, time
from uuid import UUID

from pydantic import BaseModel

from signoff.cases.casefile import CaseFile
from signoff.cases.grants import is_an_objection
from signoff.cases.records import Case, Status, Values
from signoff.store.database import Executor, queries, to_json

sql = queries(__file__)
BATCH = 200
_LATEST = datetime.max.replace(tzinfo=UTC)


class Approved(BaseModel):
    number: str
    case_id: UUID
    review_id: str
    at: datetime


class PastRound(BaseModel):
    facts: Values
    missing: Values


class PastCase(BaseModel):
    id: UUID
    number: str
    status: Status
    requester: str
    closed_at: datetime
    rounds: list[PastRound]
    questioned: bool
    by_policy: bool


async def was_objected_to(executor: Executor, file: CaseFile) -> bool:
    """Whether people denied, questioned or ended the same request, and have not approved it since."""
    action = file.case.supplied.get("action")
    proposed = to_json(action.value) if action else None
    last = await sql.last_objection(executor, case=file.case, prefix=file.spec.prefix, proposed=proposed)
    return last is not None and (
        last["status"] != "approved" or is_an_objection(Case(**last), last["ended_by"])
    )


async def spend_budget(executor: Executor, file: CaseFile) -> bool:
    """Counts the case against its requester's budget. False when that is used up."""
    rule = file.spec.review.auto_approve
    if rule is None or rule.per is None:
        return True
    window = {"now": file.now, "since": file.now - rule.per, "at_most": rule.at_most}
    return await sql.spend(executor, prefix=file.spec.prefix, case=file.case, **window) is not None


async def approved_on(
    executor: Executor, prefix: str, day: date, limit: int, until: datetime | None = None
) -> list[Approved]:
    """The latest first."""
    since = datetime.combine(day, time(), UTC)
    rows = sql.approved(executor, prefix=prefix, since=since, until=until or _LATEST, limit=limit)
    return [Approved(**row) async for row in rows]


async def past_cases(
    executor: Executor, playbook: str, actor: str, since: datetime
) -> AsyncIterator[PastCase]:
    """Those closed since then that had a round, the latest first, apart from the actor's own."""
    place = {"before": _LATEST, "before_id": UUID(int=0)}
    while True:
        rows = sql.past(executor, playbook=playbook, actor=actor, since=since, limit=BATCH, **place)
        batch = [PastCase(**row) async for row in rows]
        for case in batch:
            yield case
        if len(batch) < BATCH:
            return
        place = {"before": batch[-1].closed_at, "before_id": batch[-1].id}
