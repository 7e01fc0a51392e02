"""Daily totals, counts for monitoring and one case's metrics. None costs more as cases pile up."""

from collections import Counter, defaultdict
from datetime import date
from uuid import UUID

from pydantic import BaseModel

from signoff.store.database import Executor, queries

sql = queries(__file__)

# The upper ends of the ranges that decision times are counted in. Stored totals refer to them by position.
DECISION_MINUTES = (1, 5, 15, 30, 60, 120, 240, 480, 1440, 2880, 4320, 10080, 43200)


class Metrics(BaseModel):
    """Times count from the filing, and are null until they have come."""

    seconds_to_review: float | None
    seconds_to_decision: float | None
    seconds_to_close: float | None
    rounds: int
    tool_calls: int
    model_turns: int
    input_tokens: int
    output_tokens: int
    failed_attempts: int


async def fold_closed_cases(executor: Executor, limit: int) -> int:
    """Adds closed cases that haven't been counted, and says how many."""
    bounds = [60 * minutes for minutes in DECISION_MINUTES]
    return int((await sql.fold_closed_cases(executor, limit=limit, bounds=bounds))["cases"])


async def daily_totals(executor: Executor, since: date) -> dict[str, Counter[str]]:
    """Each playbook's measures."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    async for row in sql.daily_totals(executor, since=since):
        found[row["playbook"]][row["measure"]] = row["total"]
    return found


async def by_health(executor: Executor, most: int) -> dict[str, int]:
    """A case with an open incident has its verdict. Any other open case counts by its status."""
    return {row["verdict"]: row["cases"] async for row in sql.by_health(executor, most=most)}


async def metrics(executor: Executor, case_id: UUID) -> Metrics:
    return Metrics(**await sql.metrics(executor, id=case_id))
