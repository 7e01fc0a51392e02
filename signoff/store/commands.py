"""Finding commands. They are written with their case, by `cases.save`."""

from uuid import UUID

from signoff.cases.commands import Command
from signoff.store.database import Executor, queries

sql = queries(__file__)


async def find(executor: Executor, command_id: str) -> Command | None:
    row = await sql.find(executor, id=command_id)
    return Command(**row) if row else None


async def start_of(executor: Executor, case_id: UUID) -> Command:
    return Command(**await sql.start_of(executor, case_id=case_id))


async def decisions(executor: Executor, case_id: UUID) -> list[Command]:
    return [Command(**row) async for row in sql.decisions(executor, case_id=case_id)]
