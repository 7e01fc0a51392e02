"""Daily totals of closed cases, so that statistics cost the same however many cases there are."""

from collections import Counter, defaultdict
from datetime import date

from signoff.store.database import Executor, queries

sql = queries(__file__)

# The upper ends of the ranges that decision times are counted in. Stored totals refer to them by position.
DECISION_MINUTES = (1, 5, 15, 30, 60, 120, 240, 480, 1440, 2880, 4320, 10080, 43200)


async def fold(executor: Executor, limit: int) -> int:
    """Adds closed cases that haven't been counted, and says how many."""
    bounds = [60 * minutes for minutes in DECISION_MINUTES]
    return int((await sql.fold(executor, limit=limit, bounds=bounds))["cases"])


async def totals(executor: Executor, since: date) -> dict[str, Counter[str]]:
    """Each playbook's measures."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    async for row in sql.totals(executor, since=since):
        found[row["playbook"]][row["measure"]] = row["total"]
    return found
