"""The /signoff command."""

from bot.slack import requests
from bot.slack.interaction import Ack, Interaction


async def run(command: Interaction) -> Ack:
    verb, *words = command.body.get("text", "").lower().split() or ["help"]
    if verb == "new":
        return await requests.start(command, " ".join(words))
    return {"text": "`/signoff new` files a request."}
