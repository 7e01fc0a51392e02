"""An outside agent's side of a case."""

import secrets

from ruamel.yaml import YAML

from bot.services import tokens
from tests.world import ROOT, TOKEN, until

ACTION = {"service": "web", "version": "1.2"}
ADVICE = {"agent": "Deploy bot", "verdict": "approve", "reasons": [{"text": "Green", "evidence": ["checks"]}]}


def use_agent_playbook(world):
    world.playbook_folders.append(ROOT / "playbooks/agent")


def shipped_agent_playbook():
    return YAML(typ="safe").load(ROOT / "playbooks/agent/playbook.yml")


def own_agent_playbook(world):
    """Installs a copy of the shipped playbook, under the name "refund", for the test to change."""
    world.playbook = shipped_agent_playbook()
    return world.playbook


def proposal(**changes):
    return {
        "playbook": "agent",
        "key": secrets.token_hex(4),
        "requester": "UREQUESTER",
        "input": {"title": "Deploy web"},
        "action": ACTION,
    } | changes


async def propose(world, token=TOKEN, **changes):
    status, case = await world.api("POST", "/v1/cases", proposal(**changes), token)
    assert status == 201, case
    return world.case(case["id"])


async def outcome(case, token=TOKEN, **query):
    status, told = await case.world.api("GET", f"/v1/cases/{case.number}/outcome", None, token, params=query)
    assert status == 200, told
    return told


async def released(case):
    await case.approve()
    told = await outcome(case)
    assert told["outcome"] == "approved"
    return told["release"]


async def report(case, release, succeeded=True, token=TOKEN, **more):
    body = {"operation_id": release["operation_id"], "succeeded": succeeded, **more}
    return await case.world.api("POST", f"/v1/cases/{case.number}/effect", body, token)


async def make_token(world, name, *playbooks, evidence=False):
    return await tokens.create(world.signoff, "cli:test", name, list(playbooks), evidence)


async def listening(world):
    query = (
        "select pid from pg_stat_activity where datname = current_database() and query = 'listen outcomes;'"
    )
    return await until(lambda: world.rows(query), "the listener")
