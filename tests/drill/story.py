"""The people around one case. They know only what Slack shows them, and keep at it until the case ends."""

import asyncio
import re
import time
import traceback

from tests.drill.markers import marked
from tests.drill.playbooks import LARGE
from tests.drill.roster import ADMIN, FILING_AGENTS, REQUESTERS

MAX_SECONDS = 240
PATIENCE_SECONDS = 8
POLL_SECONDS = 0.1
OUTCOME = re.compile(r"^\S+ \*\S+ (?:was )?(approved|denied|withdrawn|cancelled|expired)[.,]?\*")


class Story:
    def __init__(self, stage, index, rng):
        self.slack, self.hands, self.roster, self.bank = stage.slack, stage.hands, stage.roster, stage.bank
        self.rng = rng
        self.account = f"account-{index}"
        self.playbook = ("pay", "wire")[index % 2]
        self.requester = rng.choice(FILING_AGENTS if rng.random() < 0.15 else REQUESTERS)
        self.amount = rng.choice([40, 250, LARGE, LARGE + 1, 900])
        self.ending = rng.choices([self.approve, self.deny, self.withdraw], [8, 1, 1])[0]
        self.numbers = set()
        self.number = None
        self.mishap = None

    async def play(self, twist):
        try:
            async with asyncio.timeout(MAX_SECONDS):
                await self._file()
                card = await self.wait_for(self.open_card, MAX_SECONDS)
                if can_approve := card and "Approve" in card.buttons:
                    await self.move(twist(self, card))
                await self._finish()
                if can_approve and self.rng.random() < 0.2:
                    await self.approve(card)
        except TimeoutError:
            pass  # The checker finds the case open.
        except Exception:
            # Reported as a violation, so that a long run still gives its other results.
            self.mishap = traceback.format_exc()

    async def wait_for(self, look, seconds=PATIENCE_SECONDS):
        deadline = time.monotonic() + seconds
        while not (found := look()) and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
        return found

    async def move(self, doing):
        """Does something, and waits for Slack to show a change."""
        before = self.slack.activity(self.number)
        await doing
        await self.wait_for(lambda: self.slack.activity(self.number) > before)

    def open_card(self, after_round=0):
        cards = [seen for seen in self.slack.now_showing(self.number) if seen.is_open_card]
        return max((card for card in cards if card.round > after_round), key=lambda c: c.round, default=None)

    def reviewers(self, card, count=1):
        """People whom the card waits for."""
        first_stage = "\nThen " in card.text or card.arguments["amount"] <= LARGE
        present = self.roster.present("agents" if first_stage else "finance")
        return self.rng.sample([person for person in present if f"<@{person}>" not in card.text], count)

    def reviewer(self, card):
        return self.reviewers(card)[0]

    async def click(self, user, seen, label="Approve", deliveries=1):
        return await self.hands.click(self.number, user, seen, label, deliveries)

    async def fill(self, user, seen, label, text, meanwhile=None):
        return await self.hands.fill(self.number, user, seen, label, text, meanwhile)

    async def approve(self, card):
        await (self.click(self.reviewer(card), card) if "Approve" in card.buttons else self.add_facts())

    async def deny(self, card):
        await self.fill(self.reviewer(card), card, "Deny", marked("reason"))

    async def withdraw(self, _card):
        if receipt := self._with_button("Withdraw"):
            await self.click(self.requester, receipt, "Withdraw")

    async def add_facts(self):
        self.bank.deposits[self.account] += 1
        body = {"key": f"deposit-{self.bank.deposits[self.account]}", "note": marked("note")}
        await self.hands.add_facts(self.number, body, self.rng)

    async def _file(self):
        request = {"account": self.account, "payee": marked("request"), "amount": self.amount}
        body = {"playbook": self.playbook, "key": self.account, "requester": self.requester, "input": request}
        copies = self.rng.choice([1, 1, 1, 2])
        cases = await asyncio.gather(*(self.hands.post("/v1/cases", body, self.rng) for _ in range(copies)))
        self.numbers = {case["id"] for case in cases}
        self.number = cases[0]["id"]

    async def _finish(self):
        while not any(OUTCOME.match(seen.text) for seen in self.slack.now_showing(self.number)):
            await self.move(self._next_move())
            # A refusal is a change too, and a person doesn't press a stale button a hundred times a second.
            await asyncio.sleep(POLL_SECONDS)

    async def _next_move(self):
        if incident := self._with_button("It happened"):
            operation = incident.buttons["It happened"].split()[1]
            await self.wait_for(lambda: not self.bank.in_flight[operation], MAX_SECONDS)
            truth = "It happened" if self.bank.effect_of(operation) else "It did not"
            await self.fill(ADMIN, incident, truth, marked("reason"))
        elif card := self.open_card():
            await self.ending(card)
        elif question := self._with_button("Answer"):
            await self.fill(self.requester, question, "Answer", marked("note"))
        elif incident := self._with_button("Reopen"):
            await self.fill(ADMIN, incident, "Reopen", marked("reason"))

    def _with_button(self, label):
        return next(
            (seen for seen in self.slack.now_showing(self.number)[::-1] if label in seen.buttons), None
        )
