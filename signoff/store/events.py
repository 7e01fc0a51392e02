"""The log, for what happens outside a change to a case."""

from dataclasses import dataclass
from uuid import UUID

from signoff import metrics
from signoff.cases.records import Event
from signoff.store.database import Executor, queries, to_json

sql = queries(__file__)


@dataclass(frozen=True)
class Spent:
    attempts: int
    seconds: float


async def add(executor: Executor, event: Event) -> None:
    await sql.add(executor, event=to_json(event))
    metrics.observe([event])


async def spent(executor: Executor, case_id: UUID, call: str) -> Spent:
    """What the failed attempts at one call of a tool or the model have used up."""
    return Spent(**await sql.spent(executor, case_id=case_id, call=call))
