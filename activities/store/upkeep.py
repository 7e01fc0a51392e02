"""Finds the cases that a change of policy, or the end of a pause, has to reach."""

from uuid import UUID

from pydantic import BaseModel

from activities.review.records import Values
from activities.store.database import Executor, queries

sql = queries(__file__)


class Unchecked(BaseModel):
    case_id: UUID
    review_id: str
    playbook_hash: str
    request: Values
    applied: Values


async def policy_versions(executor: Executor) -> dict[str, int]:
    return {row["playbook"]: row["policy_version"] async for row in sql.policy_versions(executor)}


async def unchecked_rounds(executor: Executor, playbook: str, version: int, limit: int) -> list[Unchecked]:
    """Open rounds that haven't been held against this version, and have no command that will do so."""
    rows = sql.unchecked_rounds(executor, playbook=playbook, version=version, limit=limit)
    return [Unchecked(**row) async for row in rows]


async def mark_checked(executor: Executor, review_ids: list[str], version: int) -> None:
    await sql.mark_checked(executor, review_ids=review_ids, version=version)


async def resumed_cases(executor: Executor, limit: int) -> list[UUID]:
    return [row["id"] async for row in sql.resumed_cases(executor, limit=limit)]
