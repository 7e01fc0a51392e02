import asyncio

import pytest

TICKET = {"subject": "The VPN is down", "body": "It times out.", "requester": "UREQUESTER"}
REPLY = {"reply": "Try the backup gateway.", "expected_revision": 1, "article": "ignored"}


@pytest.fixture(scope="module")
async def helpdesk(start_sample):
    async with start_sample("support") as call:
        yield call


async def new_ticket(helpdesk, tenant, key=None, **fields):
    _, ticket = await helpdesk("POST", f"/tenants/{tenant}/tickets", {**TICKET, **fields}, key=key)
    return f"/tenants/{tenant}/tickets/{ticket['id']}"


async def test_a_repeated_reply_gets_the_first_outcome(helpdesk):
    ticket = await new_ticket(helpdesk, "repeat")
    sends = [helpdesk("POST", f"{ticket}/replies", REPLY, "op-1", "UOTHER,USENIOR") for _ in range(10)]
    assert await asyncio.gather(*sends) == [(201, {"revision": 2})] * 10
    _, shown = await helpdesk("GET", ticket)
    assert (shown["status"], shown["revision"], shown["replies"]) == ("answered", 2, [REPLY["reply"]])
    assert await helpdesk("GET", "/operations/op-1") == (200, {"kind": "reply", "reply": REPLY["reply"]})


async def test_a_comment_makes_a_reply_conflict(helpdesk):
    ticket = await new_ticket(helpdesk, "conflict")
    await helpdesk("POST", f"{ticket}/comments", {"text": 'It says "{error}", twice'})
    assert (await helpdesk("POST", f"{ticket}/replies", REPLY, "op-2", "USENIOR"))[0] == 409
    assert (await helpdesk("GET", "/operations/op-2"))[0] == 404
    _, shown = await helpdesk("GET", ticket)
    assert (shown["comments"], shown["replies"]) == (['It says "{error}", twice'], [])


async def test_only_an_agent_can_approve_and_a_refusal_stands(helpdesk):
    replies = f"{await new_ticket(helpdesk, 'agents')}/replies"
    await helpdesk("DELETE", "/agents/UREVIEWER2")
    assert (await helpdesk("POST", replies, REPLY, "op-3", "UREVIEWER2"))[0] == 403
    await helpdesk("PUT", "/agents/UREVIEWER2")
    assert (await helpdesk("POST", replies, REPLY, "op-3", "UREVIEWER2"))[0] == 403
    assert (await helpdesk("POST", replies, REPLY, "op-4", "UREVIEWER2"))[0] == 201


async def test_a_ticket_is_handed_over_then_closed(helpdesk):
    ticket = await new_ticket(helpdesk, "handover")
    assert (await helpdesk("POST", f"{ticket}/handovers", {"why": "Denied"}, "op-5"))[0] == 201
    assert (await helpdesk("GET", ticket))[1]["status"] == "with_person"
    assert await helpdesk("GET", "/operations/op-5") == (200, {"kind": "handover", "reply": None})
    await helpdesk("POST", f"{ticket}/close")
    assert (await helpdesk("GET", ticket))[1]["status"] == "closed"


async def test_a_ticket_belongs_to_its_tenant_and_key(helpdesk):
    ticket = await new_ticket(helpdesk, "mine", key="seed")
    assert await new_ticket(helpdesk, "mine", key="seed") == ticket
    assert (await helpdesk("GET", ticket.replace("mine", "theirs")))[0] == 404


async def test_events_are_retried_and_stay_in_order(helpdesk, signoff):
    number = int((await new_ticket(helpdesk, "earlier")).rpartition("-")[2]) + 1
    signoff.statuses[f"ordered/T-{number}"] = [503, 401]
    ticket = await new_ticket(helpdesk, "ordered")
    await helpdesk("POST", f"{ticket}/comments", {"text": "Still down"})
    await helpdesk("POST", f"{ticket}/replies", {**REPLY, "expected_revision": 2}, "op-6", "USENIOR")
    *created, (path, comment), (_, echo) = await signoff.calls_about("ordered", 5)
    case = {"playbook": "support", "key": f"ordered/T-{number}", "requester": "UREQUESTER"}
    assert (
        created == [("/v1/cases", {**case, "input": {"tenant": "ordered", "ticket_id": f"T-{number}"}})] * 3
    )
    assert path == "/v1/cases/CASE-ordered/facts"
    assert comment == {"key": comment["key"], "note": "A comment was added to the ticket."}
    assert echo["operation_id"] == "op-6"
    assert echo["key"] != comment["key"]


@pytest.mark.parametrize(
    ("subject", "body", "best"),
    [
        ("The VPN is down", "Since this morning it hangs. I am working from home.", ["KB-1"]),
        ("Can't connect to VPN", "", ["KB-1"]),
        ("Help", "I forgot my password and my account is locked.", ["KB-2"]),
        ("Printer jam on floor 3", "Nothing comes out.", ["KB-5"]),
        ("The coffee machine leaks", "There is water all over the kitchen.", []),
        ("Parking permit", "How do I get one for the office garage?", []),
        ("' & | !", "", []),
    ],
)
async def test_a_ticket_finds_its_article_or_none(helpdesk, subject, body, best):
    ticket = await new_ticket(helpdesk, "search", subject=subject, body=body)
    _, answer = await helpdesk("GET", f"{ticket}/articles")
    assert [article["id"] for article in answer["articles"][:1]] == best


async def test_a_long_article_is_quoted_from_the_paragraph_that_fits(helpdesk):
    filler = "General remarks about nothing. " * 40
    body = f"{filler}\n\nDescale the kettle with vinegar.\n\n{filler}"
    await helpdesk("POST", "/articles", {"title": "Appliances", "body": body})
    _, answer = await helpdesk("GET", "/articles", q="descaling a kettle")
    assert answer["articles"][0]["excerpt"].startswith("Descale the kettle with vinegar.")
    assert len(answer["articles"][0]["excerpt"]) <= 600
