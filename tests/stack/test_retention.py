"""Marker strings go in everywhere, and a dump shows what is left of them."""

import json
import re

import pytest

from bot.loops.retention import erase_old_content
from tests.claudesim import tool_use
from tests.stack import agent_support as agent
from tests.stack.admin_support import said
from tests.stack.operating_support import postgres_tool, signoff
from tests.stack.test_agent import recommend
from tests.world import until, words

TOOLS = 'def broken(**_): raise ValueError("MARKtoolerror")'
AGE = """
update cases set closed_at = closed_at - interval '31 days', counted = true where closed_at is not null;
update messages set not_before = not_before - interval '31 days';
update consultations set at = at - interval '31 days'
"""


async def markers(world):
    dump = await postgres_tool("pg_dump", world.database_url)
    return set(re.findall("MARK([a-z]+)", dump)) | ({"bytes"} if b"MARKbytes".hex() in dump else set())


async def erase(world):
    await world.quiet()
    await world.rows(AGE)
    await erase_old_content(world.signoff)


@pytest.mark.long
async def test_content_goes_and_the_record_of_decisions_stays(world):
    (world.folder / "refund/tools.py").write_text(TOOLS)
    tool = {"description": "Fails.", "parameters": {"id": {"type": "text"}}, "python": "tools.broken"}
    world.playbook["tools"] = {"other": tool}
    world.shop.orders["MARKrequest"]["comment"] = "MARKevidence"
    world.shop.faults = [400]
    world.env["SIGNOFF_RETENTION_DAYS"] = "30"
    agent.use_agent_playbook(world)
    claude = await world.use_claude()
    claude.script = [tool_use(("other", {"id": "MARKtoolinput"}))]
    claude.respond = lambda _: recommend(reason="MARKmodel")
    await world.start()

    case = await world.in_review(key="MARKkey", order_id="MARKrequest")
    await case.click("UREVIEWER1", "Request info", values={"Question": "MARKquestion"})
    await world.told("UREQUESTER", "MARKquestion")
    await case.add_facts(key="once", note="MARKnote")
    card = await case.card(2)
    await world.slack.say("UREVIEWER1", card["channel"], "<@UBOT> why MARKchat?", thread_ts=card["ts"])
    await until(lambda: world.rows("select from consultations where reply is not null"), "the question")
    await world.slack.say("UBYSTANDER", "UBOT", "I want a refund for MARKwish")
    await case.approve(round=2)
    await until(
        lambda: world.rows("select from incidents where evidence like '%MARKrequest%'"), "the incident"
    )
    assert (await signoff("cancel", case.number, "--yes", "--reason", "MARKadmin"))[0] == 0
    await world.rows(
        "insert into files select id, 'F1', 'MARKfile', 'MARKbytes' from cases;"
        "insert into webhooks select 'w', id, 'c', 'denied', 1, 'MARKhook', 3, 'infinity' from cases"
    )
    advice = {
        "agent": "MARKagent",
        "verdict": "deny",
        "reasons": [{"text": "MARKadvice", "evidence": ["checks"]}],
    }
    handed_in = {
        "action": {"a": "MARKaction"},
        "evidence": {"checks": "MARKsupplied"},
        "recommendation": advice,
    }
    denied = await agent.propose(world, input={"title": "MARKtitle"}, **handed_in)
    await denied.click("UREVIEWER1", "Deny", values={"reason": "MARKreason", "message": "MARKmessage"})
    await denied.reaches(status="denied")
    await world.in_review(order_id="MARKopen")
    await world.quiet()

    await erase_old_content(world.signoff)
    assert await markers(world) == {
        *(
            "key",
            "request",
            "evidence",
            "toolinput",
            "toolerror",
            "model",
            "question",
            "note",
            "chat",
            "wish",
        ),
        *("admin", "file", "bytes", "hook", "agent", "advice", "action", "supplied", "title", "reason"),
        *("message", "open"),
    }
    record = "select review_id, digest, state, votes -> 0 ->> 'user' as voter from rounds order by 1"
    before = await world.rows(record)
    await erase(world)
    assert await markers(world) == {"open", "model"}  # The open case has the model's words too.
    assert await world.rows("select from rounds r where r::text like '%MARK%'") == [{}]
    assert await world.rows("select from turns t where t::text like '%MARKmodel%'") == [{}]
    assert await world.rows(record) == before

    for one in (case, denied):
        assert "erased the case's content" in (await signoff("audit", one.number))[1]
        assert one.number in await said(world, "UADMIN", f"status {one.number}")
        assert (await one.read())["input"] == {}
    assert (await agent.outcome(denied))["outcome"] == "denied"
    again = {"playbook": "refund", "key": "MARKkey", "requester": "UREQUESTER", "input": case.input}
    status, same = await world.api("POST", "/v1/cases", again)
    assert (status, same["id"]) == (200, case.number)
    assert (await case.add_facts(key="once", note="MARKnote"))[0] == 200
    await world.click("UREVIEWER2", card, "Approve", stale=True)
    await world.told("UREVIEWER2", case.number, "already")
    await case.click("UREVIEWER1", "Evidence", round=2)

    async def explained():
        return "has been erased" in words(await world.slack.view("UREVIEWER1") or {})

    await until(explained, "the evidence")
    code, output, _ = await signoff("export")
    erased = [line for line in output.splitlines() if json.loads(line)["erased"]]
    assert code == 0 and erased and "MARK" not in "".join(erased)

    assert (await signoff("policy", "set", "refund", "north.usual_days=1", "--dry-run"))[0] == 0
    await world.rows("update commands set details = '{\"reason\": \"MARKlate\"}' where actor = 'UREVIEWER2'")
    await erase(world)
    assert "late" not in await markers(world)


async def test_only_a_closed_cases_content_goes(world):
    world.env["SIGNOFF_RETENTION_DAYS"] = "30"
    await world.start()
    await world.in_review(order_id="MARKopen")
    case = await world.in_review(order_id="MARKrequest")
    await case.approve()
    await case.reaches(status="approved")
    await erase(world)
    assert await markers(world) == {"open"}


async def test_nothing_is_erased_until_retention_is_set(world):
    await world.start()
    case = await world.in_review(order_id="MARKrequest")
    await case.approve()
    await case.reaches(status="approved")
    await erase(world)
    assert await markers(world) == {"request"}
