"""The database's time. All processes go by it, so that none trusts a record for longer than the others."""

import time
from collections.abc import Awaitable
from datetime import UTC, datetime
from typing import Any

from signoff.store.database import Executor, queries

sql = queries(__file__)


class _Clock:
    """Counts on from the last reading, by a timer that setting the machine's clock doesn't move."""

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()

    def __call__(self, not_before: datetime | None = None) -> datetime:
        """A timer fires by Temporal's clock, so a step must never think that it is earlier than that."""
        now = datetime.fromtimestamp(time.monotonic() + self._offset, UTC)
        return max(now, not_before) if not_before else now

    async def set_by(self, query: Awaitable[Any]) -> Any:
        """Gives the query's row. Its `now` was read between the question and the answer."""
        asked = time.monotonic()
        if row := await query:
            now = row["now"].timestamp()
            self._offset = min(max(self._offset, now - time.monotonic()), now - asked)
        return row

    async def read(self, executor: Executor) -> datetime:
        """The exact time, for putting things that different processes did in order."""
        now: datetime = (await self.set_by(sql.now(executor)))["now"]
        return now


clock = _Clock()
