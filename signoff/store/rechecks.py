"""Finds the cases that a change of policy or playbook, or the end of a pause, has to reach."""

from uuid import UUID

from pydantic import BaseModel

from signoff.cases.records import Values
from signoff.store.database import Executor, queries
from signoff.store.policies import State

sql = queries(__file__)


class Unchecked(BaseModel):
    case_id: UUID
    review_id: str
    policy_checked: int
    playbook_hash: str
    request: Values
    applied: Values


async def unchecked_rounds(executor: Executor, state: State, limit: int, *, held: bool) -> list[Unchecked]:
    """Open rounds, or held approvals, that predate this revision and have no command that will check them."""
    query = sql.unchecked_approvals if held else sql.unchecked_rounds
    return [Unchecked(**row) async for row in query(executor, state=state, limit=limit)]


async def mark_checked(executor: Executor, review_ids: list[str], revision: int) -> None:
    await sql.mark_checked(executor, review_ids=review_ids, revision=revision)


async def resumed_cases(executor: Executor, limit: int) -> list[UUID]:
    return [row["id"] async for row in sql.resumed_cases(executor, limit=limit)]
