"""The webhook outbox. Its rows are written with their case, by `cases.save`."""

from signoff.cases.records import Webhook
from signoff.store.database import Executor, queries

sql = queries(__file__)


async def take_due(executor: Executor, limit: int) -> list[Webhook]:
    """Each is put off as it is taken, so a crash during its delivery only delays it."""
    return [Webhook(**row) async for row in sql.take_due(executor, limit=limit)]


async def remove(executor: Executor, id: str) -> None:
    await sql.remove(executor, id=id)
