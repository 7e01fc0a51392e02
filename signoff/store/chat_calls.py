"""The calls to the model that chat messages cause, stored to make each once and to limit their rate."""

from uuid import UUID

from pydantic import BaseModel

from signoff.model.claude import Reply
from signoff.store.database import Executor, queries, to_json

sql = queries(__file__)


class ChatCall(BaseModel):
    """`reply` is None when the call failed, or was cut off."""

    reply: Reply | None


async def begin(executor: Executor, id: str, person: str, case_id: UUID | None, per_hour: int) -> bool:
    """False when the person has had their share of the last hour."""
    return bool(await sql.begin(executor, id=id, person=person, case_id=case_id, per_hour=per_hour))


async def finish(executor: Executor, id: str, reply: Reply) -> None:
    await sql.finish(executor, id=id, reply=to_json(reply))


async def find(executor: Executor, id: str, person: str) -> ChatCall | None:
    row = await sql.find(executor, id=id, person=person)
    return ChatCall(**row) if row else None
