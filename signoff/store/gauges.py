"""Counts for monitoring, whose cost is bounded however many cases there are."""

from signoff.store.database import Executor, queries

sql = queries(__file__)


async def by_health(executor: Executor, most: int) -> dict[str, int]:
    """A case with an open incident has its verdict. Any other open case counts by its status."""
    return {row["verdict"]: row["cases"] async for row in sql.by_health(executor, most=most)}
