"""Starts all that a drill needs, on loopback, and stops it again."""

from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

import aiohttp

from tests.conftest import run_sql
from tests.drill import books
from tests.drill.bank import Bank
from tests.drill.cluster import Cluster
from tests.drill.hands import Hands
from tests.drill.model import Model
from tests.drill.office import Office
from tests.drill.playbooks import STUCK_AFTER
from tests.drill.roster import ADMIN, Roster
from tests.drill.sabotage import SCHEMA_CHANGES
from tests.drill.slack import Slack
from tests.world import TOKEN

# The time from a point of no return until the reply and its look-up are saved.
SEND_SECONDS = 4


@dataclass
class Stage:
    slack: Slack
    model: Model
    bank: Bank
    cluster: Cluster
    roster: Roster
    hands: Hands
    office: Office
    _turns: Counter = field(default_factory=Counter)

    def next_turn(self, name, choices):
        """Each in turn, so that a short run has them all."""
        self._turns[name] += 1
        return choices[(self._turns[name] - 1) % len(choices)]

    def disturbed(self, moment):
        """Whether a send that began at this moment may have lost its process, database or connection."""
        outages = [(start - SEND_SECONDS, end + 1) for start, end in self.cluster.outages]
        # A connection that the gate had not yet taken when it shut is reset, and not refused.
        outages += [(at - 1, at) for at in self.bank.gate.shut_at]
        return any(start <= moment <= end for start, end in outages)


@asynccontextmanager
async def staged(folder, sabotage=None):
    async with AsyncExitStack() as stack:
        slack, model = Slack(), Model()
        for server in (slack, model):
            await server.start()
            stack.push_async_callback(server.stop)
        bank_books = await stack.enter_async_context(books.opened(folder / "bank"))
        bank = await stack.enter_async_context(Bank(bank_books))
        roster = Roster(slack)
        await roster.set_up()
        env = {
            "SLACK_BOT_TOKEN": slack.bot_token,
            "SLACK_APP_TOKEN": slack.app_token,
            "SLACK_API_URL": slack.api_url,
            "ANTHROPIC_API_KEY": model.api_key,
            "ANTHROPIC_BASE_URL": model.url,
            "BANK_URL": bank.url,
            "GATE_URL": bank.gate.url,
            "LEDGER_URL": bank_books.ledger_url,
            "SIGNOFF_ADMINS": ADMIN,
            "SIGNOFF_STUCK_AFTER": f"{STUCK_AFTER}s",
        }
        cluster = Cluster(folder, env, ["tests.drill.sabotage", sabotage] if sabotage else ["bot"])
        stack.push_async_callback(cluster.stop)
        await cluster.start()
        if sabotage in SCHEMA_CHANGES:
            await run_sql(cluster.postgres.url, SCHEMA_CHANGES[sabotage])
        http = aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {TOKEN}"}, timeout=aiohttp.ClientTimeout(total=20)
        )
        await stack.enter_async_context(http)
        hands = Hands(slack, cluster, http)
        yield Stage(slack, model, bank, cluster, roster, hands, Office(cluster, hands))
