"""Asks the model on a person's behalf: once, within a deadline, and only so often."""

from typing import Any
from uuid import UUID

from bot.services.context import Signoff
from signoff.model.claude import Claude, ModelError, Reply
from signoff.store import chat_calls

DEADLINE_SECONDS = 30
PER_HOUR = 30


async def consult(
    signoff: Signoff, claude: Claude, id: str, person: str, case_id: UUID | None, request: dict[str, Any]
) -> Reply | str:
    """The reply, or why there is none."""
    database = signoff.database
    if earlier := await chat_calls.find(database, id, person):
        return earlier.reply or "Claude didn't answer"
    if not await chat_calls.begin(database, id, person, case_id, PER_HOUR):
        return f"you have asked Claude {PER_HOUR} times in the last hour"
    try:
        reply = await claude.ask(request, DEADLINE_SECONDS)
    except ModelError as error:
        return f"Claude is unavailable ({error.cause})"
    await chat_calls.finish(database, id, reply)
    return reply


async def reply_of(signoff: Signoff, id: str, person: str) -> Reply | None:
    call = await chat_calls.find(signoff.database, id, person)
    return call.reply if call else None
