"""Whether the thresholds that another system keeps are known to be current."""

from datetime import datetime, timedelta

from signoff.playbook.thresholds import Table
from signoff.store.database import Connection, Executor, queries, to_json

sql = queries(__file__)


async def install(executor: Executor, playbook: str, *, sourced: bool) -> None:
    await sql.install(executor, playbook=playbook, sourced=sourced)


async def confirm(connection: Connection, playbook: str, table: Table, lasts: timedelta) -> bool:
    """Whether today's version holds this table. If not, the caller adds one in the same transaction."""
    row = await sql.confirm(connection, playbook=playbook, thresholds=to_json(table), lasts=lasts)
    return bool(row["unchanged"])


async def withdraw(executor: Executor, playbook: str) -> datetime:
    """Since when the source has been unreadable."""
    since: datetime = (await sql.withdraw(executor, playbook=playbook))["unreadable_since"]
    return since
