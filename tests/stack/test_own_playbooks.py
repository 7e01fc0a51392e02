"""A team's own playbooks, in folders outside the checkout."""

import re

import pytest

from bot.cli.playbooks import new
from demo.destinations import destination
from demo.seeds import seed
from tests.calls.servers import mcp_over_http
from tests.claudesim import tool_use
from tests.world import ROOT, TOKEN, words


@pytest.mark.long
async def test_the_first_playbook_page_leads_to_an_approved_refund(world):
    page, folder = (ROOT / "docs/first-playbook.md").read_text(), world.folder / "approvals/refund"
    (folder / "demo").mkdir(parents=True)
    for name, text in re.findall(r"Save this as `refund/(\S+)`.*?```yaml\n(.*?)```", page, re.DOTALL):
        (folder / name).write_text(text)
    shop = await world.stack.enter_async_context(
        destination(folder, world.database_url, world.api_url, TOKEN)
    )
    world.env |= shop.env
    world.playbook_folders = [folder]
    await world.start()

    await seed(folder, world.api_url, TOKEN, shop)
    await world.case("REFUND-1").approve()
    await world.case("REFUND-1").reaches(status="approved", health="healthy")

    large = await world.in_review(order_id="A-1002", amount=900, reason="late")
    await large.approve("UREVIEWER1")
    await large.approve("USENIOR")
    await large.reaches(status="approved", health="healthy", policy_result="refer")
    assert [row["refunded"] for row in await world.rows("select * from shop.orders order by id")] == [
        30,
        900,
        0,
    ]
    tried = await world.spawn("playbook", "try", str(folder), "order_id=A-1003", "amount=60", "reason=late")
    assert await tried.wait() == 0


async def test_a_new_playbook_works_as_it_is(world):
    new(folder := world.folder / "spend")
    world.playbook_folders = [folder]
    await world.start()

    await seed(folder, world.api_url, TOKEN, None)
    await world.case("SPEND-1").approve()

    await world.case("SPEND-1").reaches(status="approved", health="healthy")
    assert len(list(folder.glob("approved/*.json"))) == 1


async def test_an_mcp_server_gives_evidence_answers_the_model_and_acts(world):
    world.env["BILLING_URL"] = await world.stack.enter_async_context(mcp_over_http(world.folder))
    playbook, customer = world.playbook, {"mcp": "billing", "tool": "customer"}
    playbook["connections"]["billing"] = {
        "url_env": "BILLING_URL",
        "allow": ["customer", "give_credit", "find_credit"],
    }
    playbook["evidence"]["customer"] = customer | {"with": {"id": "${request.order_id}"}}
    playbook["tools"] = {
        "other": customer
        | {"description": "Anyone.", "parameters": {"id": {"type": "text"}}, "with": {"id": "${input.id}"}}
    }
    playbook["rules"]["Credit"] = {"value": "${request.amount}", "refer_above": "${customer.credit * 3}"}
    playbook["action"] |= {
        "with": {"id": "${request.order_id}", "amount": "${request.amount}"},
        "run": {"mcp": "billing", "tool": "give_credit"},
        "look_up": {"mcp": "billing", "tool": "find_credit"},
    }
    claude = await world.use_claude()
    advice = {"verdict": "approve", "reasons": [{"text": "Fine.", "evidence": ["request"]}]}
    claude.script = [tool_use(("other", {"id": "B2"})), tool_use(("recommend", advice))]
    await world.start()

    case = await world.in_review(order_id="A1")
    assert "at most $150" in words(await case.card())
    assert '"id": "B2", "credit": 50' in claude.requests[1]["messages"][-1]["content"][0]["content"]
    await case.approve()

    await case.reaches(status="approved", health="healthy")
    assert (world.folder / "credit-A1.json").exists()
