"""Delivers again each command that has no outcome yet."""

import asyncio
from datetime import timedelta

from bot.services.context import Signoff
from bot.services.delivery import deliver
from signoff.cases.casefile import answer_message
from signoff.store import deliveries, outbox
from signoff.store.clock import clock

BATCH = 50
# After this long, silence would look like a lost click.
REASSURE_AFTER = timedelta(seconds=10)


async def relay(signoff: Signoff) -> None:
    due = await deliveries.take_commands(signoff.database, BATCH)
    late = [one for one in due if one.reply_to and one.received_at < clock() - REASSURE_AFTER]
    if late:
        await outbox.add(signoff.database, [answer_message(command, "waiting") for command in late])
    results = await asyncio.gather(*(deliver(signoff, command) for command in due), return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
