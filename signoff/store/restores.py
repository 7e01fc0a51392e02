"""The hold on all actions while the database may lack some that have run."""

from uuid import UUID

from signoff.cases.rounds import Round
from signoff.store.database import Executor, queries

sql = queries(__file__)


async def is_unreconciled(executor: Executor) -> bool:
    return bool((await sql.is_unreconciled(executor))["restored"])


async def hold(executor: Executor) -> None:
    await sql.hold(executor)


async def release(executor: Executor) -> None:
    await sql.release(executor)


async def unknown_cases(executor: Executor, ids: list[UUID]) -> list[UUID]:
    return [row["id"] async for row in sql.unknown_cases(executor, ids=ids)]


async def skip_numbers(executor: Executor, prefixes: list[str], count: int) -> None:
    await sql.skip_numbers(executor, prefixes=prefixes, count=count)


async def rounds(executor: Executor, case_id: UUID) -> list[Round]:
    return [Round(**row) async for row in sql.rounds(executor, case_id=case_id)]
