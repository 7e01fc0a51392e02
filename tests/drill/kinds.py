"""The stories of the playbooks with groups in parallel, with automatic approval and with an undo."""

import asyncio

from tests.drill.books import OPENING_BALANCE, ROLE
from tests.drill.filing import with_a_key
from tests.drill.markers import marked
from tests.drill.playbooks import LOW_BALANCE, SMALL, STUCK_AFTER
from tests.drill.quirks import MIX, UNDO_QUIRKS, playbook_and_quirk
from tests.drill.roster import ADMIN, GROUPS, REQUESTERS
from tests.drill.story import MAX_SECONDS, Story

# Long enough that a lateness of which nobody is told is a violation.
STUBBORN_SECONDS = STUCK_AFTER + 40
NOT_ENDED = "has not ended"


class Contract(Story):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.ending = self.approve

    async def after_the_twist(self):
        """Someone in two groups goes first, and then more agents click than have a place."""
        both = self.rng.choice([one for one in GROUPS["legal"] if one in GROUPS["finance"]])
        for person in (both, *self.rng.sample(self.roster.present("agents"), 3)):
            if card := self.open_card():
                await self.move(self.click(person, card))


class Expense(Story):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        if not self.earlier:
            # One person files several in a row, so that their budget runs out.
            self.requester = REQUESTERS[self.index // (4 * len(MIX)) % len(REQUESTERS)]
            self.amount, is_poor = self.stage.next_turn("expense", EXPENSES)
            if is_poor:
                self.bank.books.deposit(self.account, LOW_BALANCE - 1 - OPENING_BALANCE)

    async def first_card(self):
        """What policy approves has none."""

        def needs_someone():
            return self.open_card() or self.with_button("It happened") or self.with_button("Reopen")

        await self.wait_for(lambda: needs_someone() or self.outcome(), MAX_SECONDS)
        return self.open_card()


class Access(Story):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        # More time is no repeat, so none of a repeat's warnings is expected.
        extended, self.earlier = self.earlier, None
        if extended:
            self.plan, self.filing = (
                self.stage.next_turn("more time", ["runs out", "ended early"]),
                with_a_key,
            )
        else:
            self.plan, self.account = self.stage.next_turn("access", PLANS), f"{ROLE}{self.index}"
        self.ending = self.approve
        self.seconds = 25 if self.plan in ("more time", "ended early") else self.rng.choice([6, 12])
        self.is_extension = bool(extended)
        self.shares_access = self.is_extension or self.plan == "had it before"
        self.wants_more_time = self.plan == "more time"
        self.bank.undo_quirks[self.account] = self.rng.choice(UNDO_QUIRKS)
        if self.plan == "had it before":
            self.bank.books.access.add(self.account)
        if self.plan in STUBBORN:
            self.bank.stubborn[self.account] = STUBBORN[self.plan]

    @property
    def request(self):
        return super().request | {"duration": f"{self.seconds}s"}

    def goes_on(self, _):
        return self.wants_more_time

    async def after_the_outcome(self):
        if self.outcome() != "approved":
            return
        if self.plan == "ended early" and (live := await self.wait_for(lambda: self.with_button("End now"))):
            await self.click(self.requester, live, "End now")
        if self.plan == "paused":
            async with self.stage.office.pause(self.playbook):
                await self.wait_for(lambda: self.account not in self.bank.books.access, STUBBORN_SECONDS)
        if self.plan in STUBBORN:
            await self.wait_for(lambda: self.shows(NOT_ENDED), self.seconds + STUBBORN_SECONDS)
            del self.bank.stubborn[self.account]
            await asyncio.sleep(1)
            await self.hands.step(self.number, ADMIN, "retry", "", marked("reason"))


# The amount, and whether the balance breaks a rule.
EXPENSES = [(SMALL + 1, False), (40, True), (SMALL, False), (40, False), (40, False), (SMALL, False)]
STUBBORN = {"undo refused": 403, "undo fails": 503}
PLANS = ["more time", "undo fails", "had it before", "ended early", "undo refused", "runs out", "paused"]
KINDS = {"contract": Contract, "expense": Expense, "access": Access}


def new_story(stage, index, rng, playbook=None, earlier=None):
    playbook, quirk = playbook_and_quirk(index, rng, earlier.playbook if earlier else playbook)
    return KINDS.get(playbook, Story)(stage, index, rng, playbook, quirk, earlier)
