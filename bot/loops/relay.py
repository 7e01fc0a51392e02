"""Delivers again each command that has no outcome yet."""

import asyncio
from datetime import timedelta

from activities.review.casefile import answer_message
from activities.store import commands, outbox
from activities.store.clock import clock
from bot.operations.delivery import deliver
from bot.operations.signoff import Signoff

BATCH = 50
# After this long, silence would look like a lost click.
REASSURE_AFTER = timedelta(seconds=10)


async def relay(signoff: Signoff) -> None:
    due = await commands.take_undelivered(signoff.database, BATCH)
    late = [one for one in due if one.reply_to and one.received_at < clock() - REASSURE_AFTER]
    if late:
        await outbox.add(signoff.database, [answer_message(command, "waiting") for command in late])
    results = await asyncio.gather(*(deliver(signoff, command) for command in due), return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
