"""Erases the content of cases that closed long enough ago."""

import asyncio
from datetime import timedelta

from bot.services.context import Signoff
from signoff.store import retention

BATCH = 100
# Leaves the database to people's clicks between the batches of a long backlog.
PAUSE_SECONDS = 0.2


async def erase_old_content(signoff: Signoff) -> None:
    if days := signoff.settings.retention_days:
        for erase in (retention.erase_cases, retention.forget_chat):
            while await erase(signoff.database, timedelta(days=days), BATCH) == BATCH:
                await asyncio.sleep(PAUSE_SECONDS)
