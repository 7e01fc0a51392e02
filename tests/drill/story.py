"""The people around one case. They know only what Slack shows them, and keep at it until the case ends."""

import asyncio
import re
import time
import traceback

from tests.drill.filing import with_a_key, with_the_form, without_a_key
from tests.drill.markers import marked
from tests.drill.playbooks import LARGE
from tests.drill.quirks import QUIRKS, UNREACHABLE
from tests.drill.roster import ADMIN, FILING_AGENTS, REQUESTERS

MAX_SECONDS = 240
PATIENCE_SECONDS = 8
POLL_SECONDS = 0.1
SHUT_SECONDS = 25
OUTCOME = re.compile(r"^\S+ \*\S+ (?:was )?(approved|denied|withdrawn|cancelled|expired)[.,]?\*")


class Story:
    # Whether the access that it asks for can be there without its own action.
    shares_access = False
    wants_more_time = False

    def __init__(self, stage, index, rng, playbook, quirk, earlier=None):
        """With `earlier`, its requester asks for the same again."""
        self.stage, self.index, self.rng, self.earlier = stage, index, rng, earlier
        self.slack, self.hands, self.roster, self.bank = stage.slack, stage.hands, stage.roster, stage.bank
        self.account = f"account-{index}"
        self.playbook, self.quirk = playbook, quirk
        self.requester = rng.choice(FILING_AGENTS if rng.random() < 0.15 else REQUESTERS)
        self.amount = rng.choice([40, 250, LARGE, LARGE + 1, 900])
        ending = rng.choices([self.approve, self.deny, self.withdraw], [8, 1, 1])[0]
        self.ending = self.approve if self.quirk else ending
        self.filing = rng.choices([with_a_key, without_a_key, with_the_form], [3, 1, 2])[0]
        if earlier:
            self.account, self.amount = earlier.account, earlier.amount
            self.requester, self.filing = earlier.requester, with_the_form
        self.began_at = time.time()
        self.numbers = set()
        self.number = None
        self.deputies = []
        self.complaints = []
        self._tried_to_reopen = False

    @property
    def request(self):
        return {"account": self.account, "payee": marked("request"), "amount": self.amount}

    def goes_on(self, a_repeat_is_due):
        """Whether its requester files the next case, for the same thing."""
        return a_repeat_is_due

    async def first_card(self):
        return await self.wait_for(self.open_card, MAX_SECONDS)

    async def after_the_twist(self):
        pass

    async def after_the_outcome(self):
        pass

    async def play(self, twist):
        try:
            async with asyncio.timeout(MAX_SECONDS):
                await self._file()
                card = await self.first_card()
                async with asyncio.TaskGroup() as tasks:
                    if self.quirk == UNREACHABLE:
                        tasks.create_task(self._refuse_connections())
                    if can_approve := card and card.may_be_approved:
                        await self.move(twist(self, card))
                        await self.after_the_twist()
                    await self._finish()
                if can_approve and self.rng.random() < 0.2:
                    await self.approve(card)
                await self.after_the_outcome()
        except TimeoutError:
            pass  # The checker finds the case open.
        except Exception:
            # Reported as a violation, so that a long run still gives its other results.
            self.complaints.append(f"drill: {traceback.format_exc()}")

    def outcome(self):
        told = filter(None, (OUTCOME.match(seen.text) for seen in self.slack.now_showing(self.number)))
        return next((found[1] for found in told), None)

    def shows(self, phrase):
        return any(phrase in seen.text for seen in self.slack.now_showing(self.number))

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
        cards = self._open_cards(None)
        return max((card for card in cards if card.round > after_round), key=lambda c: c.round, default=None)

    def reviewers(self, card, count=1):
        """People whom the card waits for."""
        decided = card.text.replace(card.awaited, "")
        people = [one for one in self.roster.mentioned_in(card.awaited) if f"<@{one}>" not in decided]
        return self.rng.sample(list(dict.fromkeys(people)), count)

    def reviewer(self, card):
        return self.reviewers(card)[0]

    async def click(self, user, seen, label="Approve", deliveries=1):
        if seen := self._copy_for(user, seen):
            await self.hands.click(self.number, user, seen, label, deliveries)

    async def fill(self, user, seen, label, text, meanwhile=None):
        if seen := self._copy_for(user, seen):
            await self.hands.fill(self.number, user, seen, label, text, meanwhile)

    async def approve(self, card):
        # Evidence is missing, and new facts have it gathered again.
        if self.hands.cannot_be_approved(self.number, card):
            await self.add_facts()
        else:
            await self.click(self.reviewer(card), card)

    async def deny(self, card):
        await self.fill(self.reviewer(card), card, "Deny", marked("reason"))

    async def withdraw(self, _card):
        if receipt := self.with_button("Withdraw"):
            await self.click(self.requester, receipt, "Withdraw")

    async def add_facts(self):
        self.bank.books.deposit(self.account, 1)
        body = {"key": f"deposit-{self.bank.books.balances[self.account]}", "note": marked("note")}
        await self.hands.add_facts(self.number, body, self.rng)

    async def _file(self):
        self.bank.books.deposit(self.account, 0)
        self.bank.quirks[self.account] = QUIRKS.get(self.quirk)
        self.numbers = set(await self.filing(self))
        self.number = min(self.numbers)

    async def _refuse_connections(self):
        if not self.bank.gate.is_shut:
            async with self.bank.gate.shut():
                await self.wait_for(lambda: self.shows("can't be reached") or self.outcome(), SHUT_SECONDS)

    async def _finish(self):
        while not self.outcome():
            await self.move(self._next_move())
            # A refusal is a change too, and a person doesn't press a stale button a hundred times a second.
            await asyncio.sleep(POLL_SECONDS)

    async def _next_move(self):
        if incident := self.with_button("It happened"):
            operation = incident.buttons["It happened"].split()[1]
            await self.wait_for(lambda: not self.bank.in_flight[operation], MAX_SECONDS)
            truth = "It happened" if self.bank.books.took_effect(operation) else "It did not"
            await self.fill(ADMIN, incident, truth, marked("reason"))
        elif card := self.open_card():
            await self.ending(card)
        elif question := self.with_button("Answer"):
            await self.fill(self.requester, question, "Answer", marked("note"))
        elif incident := self.with_button("Reopen"):
            await self.fill(ADMIN, incident, "Reopen", marked("reason"))
        elif self.shows("is pending") and not self._tried_to_reopen:
            # The admin is impatient, and the reviewers would approve any new card.
            self._tried_to_reopen = True
            await self.hands.step(self.number, ADMIN, "retry", "", marked("reason"))

    def _open_cards(self, reader):
        showing = self.slack.now_showing(self.number)
        return [seen for seen in showing if seen.is_open_card and self.slack.only_reader(seen.post) == reader]

    def _copy_for(self, user, seen):
        """A deputy is not in the channel, and has the card by DM."""
        if user not in self.deputies:
            return seen
        return next((one for one in self._open_cards(user) if one.round == seen.round), None)

    def with_button(self, label):
        return next(
            (seen for seen in self.slack.now_showing(self.number)[::-1] if label in seen.buttons), None
        )
