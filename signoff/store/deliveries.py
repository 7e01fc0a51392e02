"""Takes the commands and webhooks that are due for delivery. `cases.save` writes both, with their case.

Each is put off as it is taken, for longer every time, so a crash during its delivery only delays it.
"""

from signoff import backoff
from signoff.cases.commands import Command
from signoff.cases.records import Webhook
from signoff.store.database import Executor, queries

sql = queries(__file__)


async def take_commands(executor: Executor, limit: int) -> list[Command]:
    """Those that still lack an outcome."""
    rows = sql.take_commands(executor, limit=limit, waits=backoff.COMMAND.waits())
    return [Command(**row) async for row in rows]


async def take_webhooks(executor: Executor, limit: int) -> list[Webhook]:
    rows = sql.take_webhooks(executor, limit=limit, waits=backoff.WEBHOOK.waits())
    return [Webhook(**row) async for row in rows]


async def remove_webhook(executor: Executor, id: str) -> None:
    await sql.remove_webhook(executor, id=id)
