"""Grants across cases: those of one thing, and those that a person has a part in. A case saves its own."""

from datetime import timedelta
from uuid import UUID

from pydantic import BaseModel

from signoff.cases.operations import UNRESOLVED, Grant
from signoff.cases.records import Values
from signoff.store.database import Executor, queries

sql = queries(__file__)
# Longer than the three calls of a step can take.
LEASE = timedelta(minutes=4)
MAX_OF_ONE_THING = 100


class Live(BaseModel):
    grant: Grant
    playbook_hash: str
    request: Values


async def take_lease(executor: Executor, subject: str, case_id: UUID) -> bool:
    return await sql.take_lease(executor, subject=subject, case_id=case_id, lasts=LEASE) is not None


async def drop_lease(executor: Executor, subject: str, case_id: UUID) -> None:
    await sql.drop_lease(executor, subject=subject, case_id=case_id)


async def others(executor: Executor, subject: str, case_id: UUID) -> list[Grant]:
    """The other open grants of the same thing, the latest first."""
    rows = sql.others(executor, subject=subject, case_id=case_id, limit=MAX_OF_ONE_THING)
    return [Grant(**row) async for row in rows]


async def ended_in_doubt(executor: Executor, subject: str, case_id: UUID) -> bool:
    """Whether another grant of the same thing was undone while its action could still land."""
    found = await sql.ended_in_doubt(
        executor, subject=subject, case_id=case_id, unresolved=list(UNRESOLVED), limit=MAX_OF_ONE_THING
    )
    return found is not None


async def live_for(executor: Executor, person: str, limit: int, *, everyones: bool) -> list[Live]:
    return [
        Live(**row) async for row in sql.live_for(executor, person=person, limit=limit, everyones=everyones)
    ]
