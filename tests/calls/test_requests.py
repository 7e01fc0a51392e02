"""What goes on the wire, and what is made of a reply."""

import json

import pytest
from aiohttp import web

from signoff.playbook.calls import Call
from signoff.playbook.schema import Action
from tests.calls.servers import TOKEN
from tests.calls.test_http import failure
from tests.unit.playbook.samples import REFUND, operation

ARGUMENTS = {"charge": "ch_1&amount=9", "amount": 19.99, "note": "é"}
LOOK_UP = {"http": "payments", "get": "/jobs/${reply.id}"}


def action(look_up=None, delivered_when=None, **run):
    run = {"http": "payments", "post": "/refunds"} | run
    return Action(label="Refund", run=run, look_up=look_up, delivered_when=delivered_when)


async def send(caller, **run):
    return await caller.send(REFUND, action(**run), operation(ARGUMENTS))


async def test_a_form_is_encoded_with_its_nesting(caller, payments):
    form = {
        "charge": "${action.charge}",
        "amount": "${minor_units(action.amount, 'USD')}",
        "metadata": {"signoff": "${operation_id}"},
        "expand[]": ["a", True],
        "items": [{"note": "${action.note}"}],
    }
    await send(caller, form=form)
    [request] = payments.requests
    assert request.headers["Content-Type"] == "application/x-www-form-urlencoded"
    assert request.body == (
        "charge=ch_1%26amount%3D9&amount=1999&metadata%5Bsignoff%5D=op-1"
        "&expand%5B%5D=a&expand%5B%5D=true&items%5B0%5D%5Bnote%5D=%C3%A9"
    )


async def test_a_body_takes_the_place_of_the_arguments(caller, payments):
    headers = {"content-type": "application/vnd.api+json", "X-Charge": "${action.charge}"}
    await send(
        caller, body={"cents": "${action.amount * 100}", "ids": ["${operation_id}", None]}, headers=headers
    )
    [request] = payments.requests
    assert request.body == '{"cents": 1999, "ids": ["op-1", null]}'
    assert request.headers.getall("Content-Type") == ["application/vnd.api+json"]
    assert request.headers["X-Charge"] == "ch_1&amount=9"


@pytest.mark.parametrize(("body", "sent", "typed"), [("none", "", False), ({}, "{}", True)])
async def test_an_empty_body(caller, payments, body, sent, typed):
    await send(caller, body=body)
    [request] = payments.requests
    assert (request.body, "Content-Type" in request.headers) == (sent, typed)


@pytest.mark.parametrize(
    "run",
    [
        {"headers": {"X-Note": "${action.charge + '\\r\\nX-Admin: 1'}"}},
        {"headers": {"X-Note": "${action.note}"}},
        {"form": {"amount": "${minor_units(action.amount, 'JPY')}"}},
    ],
)
async def test_what_cant_be_written_is_not_sent(caller, payments, run):
    assert (await send(caller, **run)).reply == "unsendable"
    assert payments.requests == []


@pytest.mark.parametrize(
    ("body", "reply"),
    [
        ('{"errors": [{"message": "No."}]}', "refused"),
        ('{"errors": null, "data": {}}', "accepted"),
        ("OK", "accepted"),
        ("", "accepted"),
        (json.dumps({"data": "x" * 200_000, "errors": [1]}), "refused"),
    ],
    ids=range(5),
)
async def test_a_refusal_that_is_sent_as_200(caller, payments, body, reply):
    payments.answer = web.Response(text=body)
    assert (await send(caller, refused_when="${has(reply.errors)}")).reply == reply


async def test_a_reply_that_breaks_off_may_have_been_a_refusal(caller, payments):
    async def break_off(request):
        response = web.StreamResponse(headers={"Content-Length": "100"})
        await response.prepare(request)
        await response.write(b'{"data"')
        request.transport.close()
        return response

    payments.answer = break_off
    assert (await send(caller, refused_when="${has(reply.errors)}")).reply == "silence"
    assert (await send(caller)).reply == "accepted"


async def test_a_look_up_uses_the_reply_of_which_no_more_is_kept(caller, payments):
    async def answer(request):
        return web.json_response(
            {"id": f"job {TOKEN}", "card": {"last": "4242", "secret": "s"}, "state": "done"}
        )

    payments.answer = answer
    by_reply = action(LOOK_UP, "${found.state == 'done' && reply.card.last == '4242'}")
    sent, looked_up = await caller.attempt(REFUND, by_reply, operation(ARGUMENTS, sends=1))
    assert (sent.fields, looked_up.seen) == ({"id": "job [redacted]", "card": {"last": "4242"}}, "delivered")
    assert payments.requests[1].path == "/v1/jobs/job%20%5Bredacted%5D"


@pytest.mark.parametrize(("fields", "seen"), [(None, "no_look_up"), ({}, "unreadable")])
async def test_a_look_up_without_what_it_needs_of_the_reply_finds_out_nothing(caller, payments, fields, seen):
    looked_up = await caller.look_up(REFUND, action(LOOK_UP), operation(ARGUMENTS, reply_fields=fields))
    assert (looked_up.seen, payments.requests) == (seen, [])


async def test_a_read_by_post_and_its_refusal(caller, payments):
    body = {"query": "query($id: ID!) { node(id: $id) { name } }", "variables": {"id": "${input.id}"}}
    call = Call(
        http="payments",
        post="/graphql",
        body=body,
        refused_when="${has(result.errors)}",
        select="${result.data}",
    )
    payments.answer = web.json_response({"data": {"node": {"name": "A"}}})
    assert await caller.read(REFUND, call, {}, {"input": {"id": '1") {'}}) == {"node": {"name": "A"}}
    assert json.loads(payments.requests[0].body)["variables"] == {"id": '1") {'}
    payments.answer = web.json_response({"data": {"node": None}, "errors": [{"type": "RATE_LIMITED"}]})
    error = await failure(caller.read(REFUND, call, {}, {"input": {"id": "1"}}))
    assert "RATE_LIMITED" in str(error) and not error.permanent


@pytest.mark.parametrize("charset", ["utf-8", "latin-1"])
async def test_a_text_answer_keeps_its_lines(caller, payments, charset):
    payments.answer = web.Response(text="--- a\n+é\n", charset=charset)
    call = Call(http="payments", get="/diff", answer="text", headers={"Accept": "text/x-diff"})
    assert await caller.read(REFUND, call, {}, {}) == "--- a\n+é\n"
    assert payments.requests[0].headers.getall("Accept") == ["text/x-diff"]
