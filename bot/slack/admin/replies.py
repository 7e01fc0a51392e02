"""Private answers. Slack is acknowledged in time, however long one takes to work out."""

import asyncio
from collections.abc import Awaitable
from typing import Any

from bot.services.admin.inputs import Refused
from bot.slack.interaction import Ack, Handler, Interaction, explain
from bot.slack.views.blocks import Block, clip, quotes, says
from signoff.slack import client

# Slack waits three seconds.
PATIENCE_SECONDS = 2.0


def reply(blocks: list[Block], text: str = "An answer from Signoff") -> dict[str, Any]:
    return {"text": text, "blocks": blocks}


def explaining(handler: Handler) -> Handler:
    """For a button or a form: says why an operation refused."""

    async def handle(interaction: Interaction) -> Ack:
        try:
            return await handler(interaction)
        except Refused as refusal:
            if interaction.is_submission:
                return await interaction.tell(clip(str(refusal), 1000))
            interaction.signoff.soon(respond(interaction, failure(refusal)))
            return None

    return handle


def failure(error: Exception) -> dict[str, Any]:
    if isinstance(error, Refused):
        return reply([quotes(str(error), 1000)], "Nothing was changed")
    text = explain(error)
    return reply([says(text)], text)


async def answer_to(work: Awaitable[Ack]) -> Ack:
    try:
        return await work
    except Exception as error:
        return failure(error)


async def in_time(command: Interaction, work: Awaitable[Ack]) -> Ack:
    """A quick answer is the acknowledgement. A slow one follows it."""
    answer = asyncio.create_task(answer_to(work))
    await asyncio.wait([answer], timeout=PATIENCE_SECONDS)
    if answer.done():
        return answer.result()
    command.signoff.soon(follow_up(command, answer))
    return {"text": "I'm working on it…"}


async def follow_up(interaction: Interaction, answer: Awaitable[Ack]) -> None:
    if message := await answer:
        await respond(interaction, message)


async def respond(interaction: Interaction, message: dict[str, Any]) -> None:
    await client.respond(interaction.signoff.slack, interaction.body["response_url"], message)
