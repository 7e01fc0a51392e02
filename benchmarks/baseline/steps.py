"""The baseline's activities. Each does one thing, over a connection that is kept open."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient
from temporalio import activity

from benchmarks.baseline import tools
from benchmarks.baseline.workflows import Json
from benchmarks.loans import REVIEW_CHANNEL
from bot.slack.views.blocks import actions, button, header, quotes, says
from signoff.model.claude import Claude
from signoff.playbook.schema import ModelSettings
from signoff.store.database import Database, queries, to_json

sql = queries(__file__)
MODEL = ModelSettings()


@dataclass
class Steps:
    database: Database
    slack: AsyncWebClient
    claude: Claude
    ledger: aiohttp.ClientSession

    def all(self) -> list[Callable[..., object]]:
        writes: list[Callable[..., object]] = [self.open_case, self.set_status, self.write]
        return [*writes, self.ask_model, self.use_tool, self.post_card, self.update_card, self.book_loan]

    @activity.defn
    async def open_case(self, case: Json) -> None:
        await sql.open_case(self.database, id=case["id"], number=case["number"], request=case["question"])

    @activity.defn
    async def set_status(self, id: str, status: str) -> None:
        await sql.set_status(self.database, id=id, status=status)

    @activity.defn
    async def write(self, case_id: str, seq: int, kind: str, body: Json) -> None:
        await sql.write(self.database, case_id=case_id, seq=seq, kind=kind, body=to_json(body))

    @activity.defn
    async def ask_model(self, messages: list[Json]) -> Json:
        request = {
            "model": MODEL.name,
            "max_tokens": MODEL.max_tokens,
            "system": [{"type": "text", "text": tools.SYSTEM, "cache_control": {"type": "ephemeral"}}],
            "tools": tools.DEFINITIONS,
            "messages": messages,
        }
        reply = await self.claude.ask(request, timeout_seconds=50)
        return {"content": reply.content, "usage": {"in": reply.input_tokens, "out": reply.output_tokens}}

    @activity.defn
    async def use_tool(self, name: str, arguments: Json) -> str:
        return json.dumps(tools.FUNCTIONS[name](**arguments))

    @activity.defn
    async def post_card(self, case: Json, advice: Json) -> str:
        buttons = actions(button("Approve", "approve", case["id"], "primary"))
        card = _card(case, advice, "needs a review", buttons)
        return str((await self.slack.chat_postMessage(channel=REVIEW_CHANNEL, **card))["ts"])

    @activity.defn
    async def update_card(self, case: Json, advice: Json, ts: str) -> None:
        await self._show_approved(case, advice, ts, "It is being carried out.")

    @activity.defn
    async def book_loan(self, case: Json, advice: Json, ts: str) -> None:
        """Also reads the loan back and says so on the card, so that both designs end at the same sight."""
        loan = {name: case["input"][name] for name in ("applicant_id", "amount")}
        async with self.ledger.post("/loans", json=loan, headers={"Idempotency-Key": case["id"]}) as booked:
            await booked.read()
        async with self.ledger.get(f"/loans/{case['id']}") as found:
            if await found.json() != loan:
                raise ValueError("The ledger shows another loan.")
        await self._show_approved(case, advice, ts, "It is done, and verified at the destination.")

    async def _show_approved(self, case: Json, advice: Json, ts: str, effect: str) -> None:
        card = _card(case, advice, "was approved", says(effect))
        await self.slack.chat_update(channel=REVIEW_CHANNEL, ts=ts, **card)


def ledger_session() -> aiohttp.ClientSession:
    headers = {"Authorization": f"Bearer {os.environ['LEDGER_TOKEN']}"}
    return aiohttp.ClientSession(os.environ["LEDGER_URL"], headers=headers, raise_for_status=True)


def _card(case: Json, advice: Json, state: str, ending: Json) -> Json:
    summary = "${amount} for {purpose}, applicant {applicant_id}".format(**case["input"])
    reasons = quotes("\n".join(reason["text"] for reason in advice["reasons"]))
    verdict = says(f"*Claude recommends: {advice['verdict']}*")
    blocks = [header(f"{case['number']} · {summary}"), verdict, reasons, ending]
    return {"text": f"{case['number']} {state}: {summary}", "blocks": blocks}
