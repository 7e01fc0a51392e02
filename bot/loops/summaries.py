"""Brings the day's summaries of automatic approvals up to date, without an update for each case."""

from datetime import UTC, timedelta

from bot.services.context import Signoff
from signoff.cases.automatic import summary_key
from signoff.store import outbox
from signoff.store.automatic import approved_on
from signoff.store.clock import clock

EVERY_SECONDS = 600


class Summaries:
    def __init__(self, signoff: Signoff) -> None:
        self._signoff = signoff
        self._latest: dict[str, str] = {}

    async def run(self) -> None:
        signoff, today, latest = self._signoff, clock().astimezone(UTC).date(), {}
        for prefix in {playbook.spec.prefix for playbook in signoff.library.known.values()}:
            for day in (today - timedelta(days=1), today):
                for last in await approved_on(signoff.database, prefix, day, 1):
                    latest[summary_key(prefix, day)] = last.review_id
        if changed := [key for key, last in latest.items() if self._latest.get(key) != last]:
            await outbox.redraw(signoff.database, changed)
        self._latest = latest
