"""The lock that picks the one process which sends to Slack and watches health."""

from signoff.store.database import Connection, Executor, queries

sql = queries(__file__)


async def try_to_lead(connection: Connection) -> bool:
    return bool((await sql.try_to_lead(connection))["leads"])


async def ping(executor: Executor) -> None:
    await sql.ping(executor)
