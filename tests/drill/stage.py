"""Starts all that a drill needs, on loopback, and stops it again."""

import os
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import aiohttp

from tests.conftest import run_sql
from tests.drill.bank import Bank
from tests.drill.cluster import Cluster
from tests.drill.hands import Hands
from tests.drill.model import Model
from tests.drill.playbooks import write_playbooks
from tests.drill.roster import ADMIN, Roster
from tests.drill.sabotage import SCHEMA_CHANGES
from tests.drill.slack import Slack
from tests.world import TOKEN


@dataclass
class Stage:
    slack: Slack
    model: Model
    bank: Bank
    cluster: Cluster
    roster: Roster
    hands: Hands


@asynccontextmanager
async def staged(folder, sabotage=None):
    async with AsyncExitStack() as stack:
        slack, model = Slack(), Model()
        for server in (slack, model):
            await server.start()
            stack.push_async_callback(server.stop)
        bank = await stack.enter_async_context(Bank(folder / "bank.db"))
        roster = Roster(slack)
        await roster.set_up()
        env = {
            "SLACK_BOT_TOKEN": slack.bot_token,
            "SLACK_APP_TOKEN": slack.app_token,
            "SLACK_API_URL": slack.api_url,
            "ANTHROPIC_API_KEY": model.api_key,
            "ANTHROPIC_BASE_URL": model.url,
            "BANK_URL": bank.url,
            "SIGNOFF_ADMINS": ADMIN,
            "SIGNOFF_PLAYBOOKS": os.pathsep.join(map(str, write_playbooks(folder))),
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
        yield Stage(slack, model, bank, cluster, roster, Hands(slack, cluster, http))
