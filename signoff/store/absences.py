"""Who has handed their reviews to whom."""

from datetime import datetime

from pydantic import BaseModel

from signoff.store.database import Connection, Executor, queries

sql = queries(__file__)


class Absence(BaseModel):
    id: str = ""
    person: str
    stand_in: str
    until: datetime


async def lock(connection: Connection) -> None:
    await sql.lock(connection)


async def involving(executor: Executor, person: str) -> list[Absence]:
    """The person's own absence, or those of the colleagues whom they stand in for."""
    return [Absence(**row) async for row in sql.involving(executor, person=person)]


async def save(connection: Connection, absence: Absence) -> None:
    await sql.save(connection, absence=absence)


async def end(connection: Connection, person: str, actor: str, id: str | None) -> Absence | None:
    """None unless the absence is current, has this id if one is given, and the actor is one of its two."""
    row = await sql.end(connection, person=person, actor=actor, id=id)
    return Absence(**row) if row else None
