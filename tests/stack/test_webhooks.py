"""Signed announcements of outcomes."""

import base64
import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from standardwebhooks import Webhook

from bot.loops.deliveries import MAX_ATTEMPTS
from tests.stack.agent_support import ACTION, outcome, own_agent_playbook, propose, released, report
from tests.world import ROOT, until

SECRET = "whsec_" + base64.b64encode(b"a secret for the tests only").decode()


class Receiver:
    def __init__(self):
        self.status, self.calls = 200, []

    async def take(self, request):
        body = Webhook(SECRET).verify(await request.read(), dict(request.headers))
        self.calls.append(body | {"id": request.headers["webhook-id"], "path": request.path})
        return web.Response(status=self.status, headers={"Location": "/elsewhere"})

    async def got(self, count):
        await until(lambda: len(self.calls) >= count, f"{count} webhooks")
        return self.calls[count - 1]


@pytest.fixture
async def receiver(world):
    receiver, app = Receiver(), web.Application()
    app.router.add_post("/{any}", receiver.take)
    async with TestServer(app) as server:
        playbook = own_agent_playbook(world)
        playbook["connections"] = {"ci": {"url_env": "HOOK_URL", "token_env": "HOOK_SECRET"}}
        playbook["webhooks"] = ["ci"]
        world.env |= {"HOOK_URL": str(server.make_url("/hook")), "HOOK_SECRET": SECRET}
        await world.start()
        yield receiver


async def test_a_question_a_release_and_the_end_are_announced(world, receiver):
    case = await propose(world, playbook="refund", evidence={"checks": "PRIVATE"})
    await case.click("UREVIEWER1", "Request info", values={"Question": "Why?"})
    assert (await receiver.got(1))["data"]["question"] == "Why?"

    await case.add_facts(note="Because")
    await case.approve(round=2)
    release = (await receiver.got(2))["data"]["release"]
    assert release["arguments"] == ACTION
    await report(case, release)
    await receiver.got(3)

    denied = await propose(world, playbook="refund")
    await denied.click("UREVIEWER1", "Deny", values={"reason": "PRIVATE"})
    await receiver.got(4)
    assert [call["type"] for call in receiver.calls] == [
        "case.question",
        "case.approved",
        "case.done",
        "case.denied",
    ]
    assert "PRIVATE" not in json.dumps(receiver.calls)


async def test_it_is_retried_under_one_id_follows_no_redirect_and_is_given_up_once(world, receiver):
    receiver.status = 307
    case = await propose(world, playbook="refund")
    await world.api("POST", f"/v1/cases/{case.number}/cancel", {})
    await receiver.got(1)

    await world.rows("update webhooks set due_at = now(), attempts = %s", MAX_ATTEMPTS - 1)
    await world.told("UADMIN", "was given up", "It answers 307")

    first, second = receiver.calls
    assert (first, first["path"]) == (second, "/hook")
    assert await world.rows("select from webhooks") == []
    assert len(await world.seen_by("UADMIN", "was given up")) == 1


async def test_permission_that_was_used_is_not_delivered_late(world, receiver):
    receiver.status = 500
    case = await propose(world, playbook="refund")
    release = await released(case)
    await receiver.got(1)
    receiver.status = 200
    await report(case, release)
    await outcome(case)
    await world.rows("update webhooks set due_at = now() where outcome = 'approved'")

    async def all_sent():
        return not await world.rows("select from webhooks")

    await until(all_sent)
    assert [call["type"] for call in receiver.calls] == ["case.approved", "case.done"]


async def test_a_restore_delivers_no_permission_again(world, receiver):
    receiver.status = 500
    await released(await propose(world, playbook="refund"))
    await receiver.got(1)

    await world.rows("update installation set reconciled_on = null; update webhooks set due_at = now()")

    await until(lambda: world.rows("select where not exists (select from webhooks)"), "it to be dropped")
    assert len(receiver.calls) == 1


async def test_a_case_is_announced_after_its_playbook_is_removed(world, receiver):
    case = await propose(world, playbook="refund")
    await case.card()
    world.playbook_folders = [ROOT / "playbooks/loan"]
    await world.restart()

    await world.api("POST", f"/v1/cases/{case.number}/cancel", {})

    assert (await receiver.got(1))["type"] == "case.cancelled"
