"""The support playbook, against its helpdesk over HTTP."""

from datetime import timedelta

import pytest

from tests.claudesim import tool_use
from tests.stack.test_away import hand_over
from tests.world import until, words

pytestmark = pytest.mark.long


class Ticket:
    def __init__(self, helpdesk, id):
        self.helpdesk, self.path = helpdesk, f"/tenants/acme/tickets/{id}"

    async def read(self):
        async with self.helpdesk.get(self.path) as response:
            return await response.json()


@pytest.fixture
async def helpdesk(world):
    return await world.use_shipped("support")


async def report(world, helpdesk, subject="The VPN is down", body="I can't connect to the VPN from home."):
    await world.start()
    ticket = {"subject": subject, "body": body, "requester": "UREQUESTER"}
    async with helpdesk.post("/tenants/acme/tickets", json=ticket) as response:
        ticket = Ticket(helpdesk, (await response.json())["id"])
    case = world.case("SUPPORT-1")
    await case.card()
    return ticket, case


async def test_a_reworded_reply_is_sent_once_and_its_echo_opens_no_round(world, helpdesk):
    ticket, case = await report(world, helpdesk)
    assert "The article “" in words(await case.card())

    await case.click("UREVIEWER1", "Edit", values={"Reply": "Please restart the VPN client."})

    await case.reaches(status="approved", health="healthy", round=2)
    assert (await ticket.read())["replies"] == ["Please restart the VPN client."]
    await until(lambda: world.rows("select from commands where outcome = 'echo'"))


async def test_the_model_drafts_the_reply_and_an_edit_does_not_ask_it_again(world, helpdesk):
    reasons = [{"text": "The article fits.", "evidence": ["knowledge_base-1"]}]
    advice = {"verdict": "approve", "reasons": reasons, "draft": {"reply": "Try the other gateway."}}
    claude = await world.use_claude()
    claude.script = [tool_use(("search_articles", {"query": "vpn"})), tool_use(("recommend", advice))]
    ticket, case = await report(world, helpdesk)
    assert "Reply: Try the other gateway." in words(await case.card())

    await case.click("UREVIEWER1", "Edit", values={"Reply": "Please try the other gateway."})

    await case.reaches(status="approved")
    assert (await ticket.read())["replies"] == ["Please try the other gateway."]
    assert (len(claude.requests), claude.rejected) == (2, [])


async def test_an_update_of_the_ticket_voids_the_draft(world, helpdesk):
    ticket, case = await report(world, helpdesk)

    await helpdesk.post(f"{ticket.path}/comments", json={"text": "It works on the office network."})

    await case.card(1, showing="out of date")
    await case.card(2, showing="It works on the office network.")


async def test_with_no_fitting_article_the_draft_says_so(world, helpdesk):
    _, case = await report(world, helpdesk, "Bees", "A swarm has settled on the roof terrace.")

    assert "No article in our knowledge base fits" in words(await case.card())
    assert (await case.read())["policy_result"] == "refer"


@pytest.mark.parametrize("ending", ["denied", "expired"])
async def test_after_a_denial_or_48_hours_the_ticket_goes_to_a_person(world, helpdesk, ending):
    ticket, case = await report(world, helpdesk)

    if ending == "denied":
        await case.click("UREVIEWER1", "Deny", values={"reason": "Wrong article"})
    else:
        await case.skip(timedelta(hours=49))

    await case.reaches(status=ending, health="healthy")
    after = await ticket.read()
    assert (after["status"], after["replies"]) == ("with_person", [])
    await case.card(showing="verified at the destination")


async def test_the_helpdesk_refuses_an_approver_who_is_not_its_agent(world, helpdesk):
    ticket, case = await report(world, helpdesk)
    await helpdesk.delete("/agents/UREVIEWER1")

    await case.approve("UREVIEWER1")

    await case.reaches(status="failed", health="failed")
    assert (await ticket.read())["replies"] == []


async def test_a_stand_in_replies_with_the_rights_of_the_agent_who_is_away(world, helpdesk):
    ticket, case = await report(world, helpdesk)
    await hand_over(world, "UREVIEWER1", "UBYSTANDER")

    await case.approve("UBYSTANDER")

    await case.reaches(status="approved", health="healthy", round=1)
    assert len((await ticket.read())["replies"]) == 1
