"""Pages, and what `select` keeps of them."""

import json

import pytest
from aiohttp import web

from signoff.playbook.calls import Call
from signoff.playbook.schema import Action
from tests.calls.servers import TOKEN
from tests.calls.test_http import failure
from tests.unit.playbook.samples import REFUND, operation

ROWS = [{"id": f"r{number}", "reference": f"op-{number}"} for number in range(25)]
CURSOR = {"while": "${result.has_more}", "next": {"after": "${result.data[size(result.data) - 1].id}"}}
LINK = {"next": "link"}
MINE = "${result.data.filter(r, r.reference == operation_id)}"


async def in_pages(request):
    given = (await request.json())["variables"] if request.method == "POST" else request.query
    start = int(given.get("after", "r-1")[1:]) + 1
    page, more = ROWS[start : start + 10], start + 10 < len(ROWS)
    response = web.json_response({"data": page, "has_more": more, "next": f"/v1/rows?after={page[-1]['id']}"})
    response.headers.add("Link", f'<{request.url}>; rel="self"')
    if more:
        response.headers.add("Link", f'<{request.url.with_query(after=page[-1]["id"])}>; rel="next"')
    return response


def call(**keys):
    return Call(**{"http": "payments", "get": None if "post" in keys else "/rows"} | keys)


async def seen(caller, id, **keys):
    action = Action(label="Pay", look_up=call(**{"select": MINE} | keys))
    return (await caller.look_up(REFUND, action, operation({}, id))).seen


@pytest.mark.parametrize(
    "keys",
    [
        {"pages": LINK},
        {"pages": CURSOR},
        {"pages": CURSOR | {"next": "${result.next}"}},
        {
            "post": "/rows",
            "body": {"variables": {"n": 10}},
            "pages": CURSOR | {"next": {"variables": CURSOR["next"]}},
        },
    ],
    ids=["link", "cursor", "URL in the answer", "cursor in a body"],
)
async def test_pages_are_joined(caller, payments, keys):
    payments.answer = in_pages
    assert await caller.read(REFUND, call(**keys), {}, {}) == {
        "data": ROWS,
        "has_more": False,
        "next": "/v1/rows?after=r24",
    }
    assert [request.headers["Authorization"] for request in payments.requests] == [f"Bearer {TOKEN}"] * 3
    assert "post" not in keys or json.loads(payments.requests[2].body) == {
        "variables": {"n": 10, "after": "r19"}
    }


@pytest.mark.parametrize("pages", [LINK, CURSOR])
@pytest.mark.parametrize(
    ("id", "at_most", "shown"),
    [
        ("op-24", 3, "delivered"),
        ("op-99", 3, "not_found"),
        ("op-24", 2, "unreadable"),
        ("op-3", 2, "delivered"),
    ],
)
async def test_a_page_limit_never_means_not_found(caller, payments, pages, id, at_most, shown):
    payments.answer = in_pages
    assert await seen(caller, id, pages=pages | {"at_most": at_most}) == shown
    assert len(payments.requests) == at_most


async def test_a_part_proves_no_absence_and_is_no_evidence(caller, payments):
    payments.answer = in_pages
    gone = "${!result.data.exists(r, r.id == 'r24')}"
    assert await seen(caller, "op-1", select=gone, pages=LINK | {"at_most": 2}) == "unreadable"
    ids = "${result.data.map(r, r.id)}"
    assert await seen(caller, "op-1", select=ids, pages=LINK | {"at_most": 2}) == "unreadable"
    assert await seen(caller, "op-1", select=gone) == "something_else"
    assert (
        await seen(caller, "op-1", select="${result.data.exists(r, r.reference == operation_id)}")
        == "delivered"
    )
    assert await seen(caller, "op-24") == "something_else"
    assert "2 pages" in str(await failure(caller.read(REFUND, call(pages=LINK | {"at_most": 2}), {}, {})))


@pytest.mark.parametrize("status", [404, 204, 500])
async def test_a_later_page_that_fails_is_not_an_empty_one(caller, payments, status):
    async def only_the_first(request):
        return web.Response(status=status) if request.query else await in_pages(request)

    payments.answer = only_the_first
    assert await seen(caller, "op-24", pages=CURSOR) == "unreadable"


async def test_a_page_that_doesnt_say_whether_there_is_more_is_not_the_last(caller, payments):
    payments.answer = web.json_response({"data": []})
    assert await seen(caller, "op-24", pages=CURSOR) == "unreadable"


async def test_the_token_follows_no_link_to_another_server(caller, payments):
    elsewhere = payments.server.make_url("/rows").with_host("localhost")
    payments.answer = web.json_response([], headers={"Link": f'<{elsewhere}>; rel="next"'})
    assert "another server" in str(await failure(caller.read(REFUND, call(pages=LINK), {}, {})))
    assert len(payments.requests) == 1


@pytest.mark.parametrize(
    ("select", "answer", "shown"),
    [
        (MINE, {"errors": ["Slow down."]}, "unreadable"),
        ("${result.state == 'member'}", {"state": "member"}, "delivered"),
        ("${result.state == 'member'}", {"state": "invited"}, "not_found"),
        ("${result.filter(g, g.id == 'g1')}", [{"id": "g1"}], "delivered"),
        ({"mine": MINE}, {"data": ROWS[:1]}, "not_found"),
        ("${result.data}", {"data": ROWS[:1]}, "inconclusive"),
        ("${result.data.map(r, r.id)}", {"data": ROWS[:1]}, "inconclusive"),
        ("${result.data[0]}", {"data": ROWS[:1]}, "inconclusive"),
        ({"mine": MINE, "total": "${size(result.data)}"}, {"data": ROWS[:1]}, "inconclusive"),
        ("${result.message}", {"error": True, "message": "No op-1."}, "unreadable"),
        ("${result.data}", {"data": ROWS[:2]}, "delivered"),
    ],
)
async def test_select_says_what_counts_as_found(caller, payments, select, answer, shown):
    payments.answer = web.json_response(answer)
    assert await seen(caller, "op-1", select=select) == shown


@pytest.mark.parametrize(
    ("keys", "conditions", "shown"),
    [
        (
            {"select": {"mine": MINE, "last": "${result.state}"}},
            {"failed_when": "${found.last == 'failed'}"},
            "something_failed",
        ),
        ({"select": {"active": "${result.active}"}}, {"delivered_when": "${!found.active}"}, "delivered"),
        ({"get": "/groups/${reply.id}/members"}, {}, "inconclusive"),
        ({"get": "/jobs/${reply.id}?expand=all"}, {}, "delivered"),
    ],
)
async def test_an_answer_is_about_the_operation_only_if_that_picked_it(
    caller, payments, keys, conditions, shown
):
    payments.answer = web.json_response({"id": 1, "data": ROWS[:1], "state": "failed", "active": False})
    action = Action(label="Pay", look_up=call(**keys), **conditions)
    assert (await caller.look_up(REFUND, action, operation({}, reply_fields={"id": 1}))).seen == shown


async def test_pages_that_are_alike_all_count(caller, payments):
    payments.answer = lambda request: respond(json.dumps({"data": [5, 5], "has_more": not request.query}))
    alike = call(pages={"while": "${result.has_more}", "next": {"page": 2}}, select="${size(result.data)}")
    assert await caller.read(REFUND, alike, {}, {}) == 4


async def test_select_cuts_an_answer_down_before_the_limit(caller, payments):
    rows = [{"id": 2**60 + number, "text": "x" * 200} for number in range(25_000)]
    body = json.dumps({"data": rows, "token": TOKEN})
    payments.answer = lambda _: respond(body)
    select = {
        "last": f"${{result.data.filter(r, r.id == '{2**60 + 24_999}').map(r, r.id)}}",
        "token": "${result.token}",
        "absent": "${result.nothing}",
    }
    assert len(body) > 5_000_000
    assert await caller.read(REFUND, call(select=select), {}, {}) == {
        "last": [str(2**60 + 24_999)],
        "token": "[redacted]",
        "absent": None,
    }
    assert "`select` can cut" in str(await failure(caller.read(REFUND, call(), {}, {})))
    assert "over 100 kB" in str(await failure(caller.read(REFUND, call(select="${result.data}"), {}, {})))
    payments.answer = lambda _: respond(body * 4)
    assert "over 20 MB" in str(await failure(caller.read(REFUND, call(select=select), {}, {})))


async def respond(text):
    return web.Response(text=text)
