"""Vendors' signed webhooks, and the answer that the vendor gets however the case ends."""

import hmac
import json
import time
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

from bot.services.commands import new_command, submit
from bot.services.errors import Forbidden
from bot.services.filing import Filing, file_request, offered_to
from signoff.cases.commands import Facts
from signoff.cases.records import ReplyTo
from tests.stack.admin_support import change, form, said
from tests.world import buttons, words

SECRET = "whsec_c2VjcmV0LWZvci10aGUtdGVzdHM="
KINDS = ("github", "stripe", "standard_webhooks")


def event(id=1, login="Dev", **more):
    return {"id": id, "type": "asked", "order": f"A{id}", "amount": 19.99, "sender": {"login": login}} | more


def signed(kind, body, age=0, secret=SECRET):
    at = int(time.time()) - age
    if kind == "github":
        return {"X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()}
    if kind == "stripe":
        signature = hmac.new(secret.encode(), b"%d.%s" % (at, body), "sha256").hexdigest()
        return {"Stripe-Signature": f"t={at},v1={'0' * 64},v1={signature},v0=1"}
    signature = Webhook(secret).sign("msg_1", datetime.fromtimestamp(at, UTC), body)
    return {"Webhook-Id": "msg_1", "Webhook-Timestamp": str(at), "Webhook-Signature": signature}


async def deliver(world, body, kind="github", headers=None):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    headers = signed(kind, body) if headers is None else headers
    async with world.http.post(f"/hooks/refund/{kind}", data=body, headers=headers) as response:
        return response.status, (await response.json()).get("id")


@pytest.fixture
def hooked(world):
    trigger = {
        "secret_env": "HOOK_SECRET",
        "when": "${event.type == 'asked'}",
        "key": "${event.id}",
        "requester": "${event.sender.login}",
        "people": {"dev": "UREVIEWER1", "gone": "nobody@example.com"},
        "input": {"order_id": "${event.order}", "amount": "${event.amount}"},
    }
    world.playbook["triggers"] = {kind: trigger | {"signature": kind} for kind in KINDS}
    world.env["HOOK_SECRET"] = SECRET
    return world


async def test_only_a_well_signed_event_starts_a_case_and_only_once(hooked):
    world = await hooked.start()
    for number, kind in enumerate(KINDS, 1):
        body = json.dumps(event(number)).encode()
        refused = [{}, signed(kind, body + b" "), signed(kind, body, secret="whsec_b3RoZXI=")]
        refused += [dict.fromkeys(signed(kind, body), "t=é,v1=é")]
        refused += [] if kind == "github" else [signed(kind, body, age=400), signed(kind, body, age=-400)]
        for headers in refused:
            assert await deliver(world, body, kind, headers) == (401, None)
        assert len(await world.rows("select from cases")) == number - 1
        assert await deliver(world, body, kind) == (201, f"REFUND-{number}")
        assert await deliver(world, event(number, amount=500), kind) == (200, f"REFUND-{number}")
    assert await deliver(world, event(9, type="ping")) == (200, None)
    assert await deliver(world, {"zen": "No type."}) == (200, None)
    assert await deliver(world, event(9, padding="x" * 1_000_000)) == (413, None)
    for not_json in (b"payload=%7B%7D", b"[" * 100_000, b"[" * 50 + b"]" * 50):
        assert await deliver(world, not_json) == (400, None)
    assert await deliver(world, event(9), "other", {}) == (404, None)
    assert [row["request"]["amount"] for row in await world.rows("select request from cases")] == [19.99] * 3


async def test_a_mapped_sender_cant_decide_and_a_replay_after_the_denial_starts_nothing(hooked):
    world = await hooked.start()
    case = world.case((await deliver(world, event()))[1])
    await case.receipt("UREVIEWER1")
    await case.forge("UREVIEWER1")
    assert await case.outcomes(1) == [("UREVIEWER1", "own_request")]
    await case.click("UREVIEWER2", "Deny", values={"Internal reason": "No"})
    await case.reaches(status="denied")
    assert await deliver(world, event()) == (200, case.number)
    assert "the github webhook filed" in await said(world, "UADMIN", f"audit {case.number}")


@pytest.mark.parametrize("login", ["renovate[bot] <!channel>", "UREVIEWER2", "gone", None])
async def test_the_card_says_when_it_cant_tell_who_asked(hooked, login):
    world = await hooked.start()
    case = world.case((await deliver(world, event(login=login)))[1])
    card = await case.card(showing="couldn't tell who asked")
    assert (login or "names nobody") in words(card) and "Request info" not in buttons(card)
    await case.approve("UREVIEWER2")
    await case.reaches(status="approved", health="healthy")
    await world.quiet()
    assert await world.rows("select kind from messages where error is not null or kind = 'receipt'") == []
    assert case.number in await said(world, "UADMIN", "list all")


@pytest.mark.parametrize("listed", [False, True])
async def test_only_those_whom_the_playbook_lists_file_an_event_by_hand(hooked, listed):
    hooked.playbook |= {"requesters": ["UREQUESTER"]} if listed else {}
    world = await hooked.start()
    offered = [list(await offered_to(world.signoff, person)) for person in ("UREQUESTER", "UBYSTANDER")]
    assert offered == [["refund"] if listed else [], []]
    with pytest.raises(Forbidden):
        await file_request(
            world.signoff, Filing("1", "UBYSTANDER", "refund", "UBYSTANDER", {"order_id": "A", "amount": 5})
        )
    assert (await deliver(world, event(login="stranger")))[0] == 201


async def test_a_sender_cant_change_what_the_vendor_signed(hooked):
    world = await hooked.start()
    case = world.case((await deliver(world, event()))[1])
    await world.click("UREVIEWER1", await case.receipt("UREVIEWER1"), "Add information")
    assert "Order" not in words(await form(world, "UREVIEWER1"))
    [row] = await world.rows("select id from cases")
    changed = Facts(changes={"order_id": "B2"})
    await submit(world.signoff, new_command("1", row["id"], "facts", "UREVIEWER1", changed, ReplyTo()))
    await case.answered("UREVIEWER1", "facts", "invalid")


async def test_admins_hear_of_an_event_that_cant_be_filed(hooked):
    hooked.playbook["form"]["person"] = {"type": "person", "required": False}
    hooked.playbook["form"]["tax"] = {"type": "number"}
    hooked.playbook["triggers"]["github"]["input"]["tax"] = "${event.amount}"
    hooked.playbook["triggers"]["github"]["input"]["amount"] = 5
    hooked.playbook |= {"beneficiary": "person", "keep_from": {"slack": ["request.tax"]}}
    world = await hooked.start()
    for unfit in (event(amount="987.650"), event(id=None), event(login="stranger")):
        assert await deliver(world, unfit) == (400, None)
    assert "987" not in words(await world.told("UADMIN", "could not be filed", "tax"))
    assert len(await world.rows("select from messages where kind = 'event_not_filed'")) == 1
    assert await world.rows("select from cases") == []


@pytest.mark.parametrize("when", ["gathering", "in review", "failed", "paused"])
async def test_a_step_follows_a_cancellation(world, when):
    world.playbook["on_cancellation"] = {
        "label": "Tell the shop about ${case.number}",
        "with": {"order_id": "${request.order_id}", "case": "${case.number}"},
        "run": {"http": "shop", "post": "/refunds"},
        "look_up": {"http": "shop", "get": "/refunds/${operation_id}"},
    }
    await world.start()
    if when == "paused":
        await change(world, "pause refund")
    if when == "gathering":
        world.shop.read_faults = [503] * 3
    case = await (world.file() if when == "gathering" else world.in_review())
    if when == "failed":
        world.shop.faults = [422]
        await case.approve()
        await case.reaches(status="failed")
        await change(world, f"cancel {case.number}")
    else:
        assert (
            await world.api("POST", f"/v1/cases/{case.number}/cancel", {"key": "k", "reason": "Not needed"})
        )[0] in (200, 202)
    if when == "paused":
        await case.held()
        await change(world, "resume refund")
    await (await case.workflow()).result()
    await case.reaches(status="cancelled", health="healthy")
    [told] = world.shop.refunds
    assert told["case"] == case.number and told["id"].endswith("-on_cancellation")
    if when == "in review":
        await case.card(showing="verified at the destination")
