"""A model that answers at once, and counts what it is asked."""

import json
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from benchmarks.figures import Json
from tests.claudesim import ClaudeSim, tool_use

CHARACTERS_PER_TOKEN = 4
ADVICE = {
    "verdict": "approve",
    "reasons": [
        {"text": "The credit score and the ratio of debt to income allow this loan.", "evidence": ["policy"]},
        {"text": "The amount is in proportion to the verified income.", "evidence": ["request"]},
    ],
}


class Model:
    def __init__(self, env: dict[str, str]) -> None:
        self.env = env
        self.calls = 0
        self.input_tokens = 0

    def respond(self, body: Json) -> object:
        self.calls += 1
        self.input_tokens += len(json.dumps(body)) // CHARACTERS_PER_TOKEN
        return tool_use(_next_call(body["messages"]))


@asynccontextmanager
async def model_server() -> AsyncIterator[Model]:
    server = ClaudeSim()
    await server.start()
    model = Model({"ANTHROPIC_API_KEY": server.api_key, "ANTHROPIC_BASE_URL": server.url})
    server.respond, server.requests = model.respond, deque(maxlen=0)
    try:
        yield model
    finally:
        await server.stop()


def _next_call(messages: list[Json]) -> tuple[str, Json]:
    """Recommends as soon as it has the evidence, and asks for each piece that it lacks."""
    request = json.loads(messages[0]["content"])
    if "evidence" in request:
        return "recommend", ADVICE
    match [json.loads(message["content"][0]["content"]) for message in messages[2::2]]:
        case []:
            return "credit_check", {"applicant_id": request["applicant_id"]}
        case [_]:
            return "income_verification", {"applicant_id": request["applicant_id"]}
        case [credit, income]:
            known = {"monthly_debt": credit["monthly_debt"], "income": income["verified_income"]}
            return "debt_to_income", {"amount": request["amount"], **known}
        case [_, _, _]:
            return "lending_policy", {"purpose": request["purpose"]}
    return "recommend", ADVICE
