"""The calls of the model that chat messages cause."""

from uuid import UUID

from pydantic import BaseModel

from signoff.model.claude import Reply
from signoff.store.database import Executor, queries, to_json

sql = queries(__file__)


class Consultation(BaseModel):
    """`reply` is None when the call failed, or was cut off."""

    reply: Reply | None


async def begin(executor: Executor, id: str, person: str, case_id: UUID | None, per_hour: int) -> bool:
    """False when the person has had their share of the last hour."""
    return bool(await sql.begin(executor, id=id, person=person, case_id=case_id, per_hour=per_hour))


async def finish(executor: Executor, id: str, reply: Reply) -> None:
    await sql.finish(executor, id=id, reply=to_json(reply))


async def find(executor: Executor, id: str, person: str) -> Consultation | None:
    row = await sql.find(executor, id=id, person=person)
    return Consultation(**row) if row else None
