import asyncio

import pytest
from aiohttp import web

from signoff.calls.errors import CallError
from signoff.cases.operations import Sent
from signoff.playbook.calls import Call
from tests.calls.servers import TOKEN
from tests.unit.playbook.samples import REFUND, changed, operation

ACTION = REFUND.spec.action
ARGUMENTS = {"order_id": "A-1", "amount": 12.5, "expected_revision": 3}


async def read(caller, id="1", **query):
    return await caller.read(
        REFUND, Call(http="payments", get="/orders/${input.id}"), query, {"input": {"id": id}}
    )


async def failure(awaitable):
    with pytest.raises(CallError) as caught:
        await awaitable
    return caught.value


async def send(caller, playbook=REFUND, **changes):
    approved = operation(ARGUMENTS | changes, approvers=["U1", "U2"])
    return await caller.send(playbook, playbook.spec.action, approved)


async def test_a_value_stays_in_its_place(caller, payments):
    await read(caller, "a/b?c=d#é %2e", q="x&y=1+2", open=True, tag=["a", 2])
    assert payments.requests[0].path == (
        "/v1/orders/a%2Fb%3Fc%3Dd%23%C3%A9%20%252e?q=x%26y%3D1%2B2&open=true&tag=a&tag=2"
    )


@pytest.mark.parametrize("id", ["", ".", "..", "a/../b", None, ["a"]])
async def test_a_bad_path_value_sends_nothing(caller, payments, id):
    assert (await failure(read(caller, id))).permanent
    assert (await send(caller, order_id=id)).reply == "unsendable"
    assert payments.requests == []


async def test_an_unknown_argument_sends_nothing(caller, payments):
    error = await failure(read(caller, q=None))
    assert (str(error), error.permanent) == ("Not called, because q is unknown.", True)
    assert (await send(caller, amount=None)).reply == "unsendable"
    assert payments.requests == []


@pytest.mark.parametrize(
    ("variable", "value"),
    [("PAYMENTS_URL", ""), ("PAYMENTS_URL", "payments"), ("PAYMENTS_TOKEN", ""), ("PAYMENTS_TOKEN", "a\nb")],
)
async def test_a_bad_setting_is_named(caller, payments, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    error = await failure(read(caller))
    assert error.permanent and variable in str(error)
    assert (await send(caller)).reply == "unsendable"


@pytest.mark.parametrize(
    ("status", "permanent"), [(302, True), (403, True), (404, True), (408, False), (429, False), (503, False)]
)
async def test_read_statuses(caller, payments, status, permanent):
    payments.answer = web.Response(status=status, headers={"Location": "/elsewhere"})
    error = await failure(read(caller))
    assert (str(error), error.permanent) == (f"payments answered {status}.", permanent)
    assert len(payments.requests) == 1


@pytest.mark.parametrize(
    "body", ["<html>", f'"{"x" * 3_000_000}"', "[" * 50 + "]" * 50, "[" * 90_000], ids=len
)
async def test_an_unusable_answer_is_permanent(caller, payments, body):
    payments.answer = web.Response(text=body)
    assert (await failure(read(caller))).permanent


async def test_secrets_are_redacted(caller, payments):
    payments.answer = web.json_response({TOKEN: [f"Bearer {TOKEN}"]})
    assert await read(caller) == {"[redacted]": ["Bearer [redacted]"]}
    payments.answer = web.Response(status=401, text="x" * 265 + TOKEN * 50)
    message = str(await failure(read(caller)))
    assert "payments-" not in message and len(message) == 300


async def test_an_action_carries_its_arguments_and_ids(caller, payments):
    assert (await send(caller)).reply == "accepted"
    [request] = payments.requests
    assert request.path == "/v1/orders/A-1/refunds"
    assert request.body == '{"order_id": "A-1", "amount": 12.5, "expected_revision": 3}'
    assert request.headers["Idempotency-Key"] == request.headers["Signoff-Operation-Id"] == "op-1"
    assert request.headers["Signoff-Approvers"] == "U1,U2"
    assert request.headers["Authorization"] == f"Bearer {TOKEN}"
    assert "Signoff-On-Behalf-Of" not in request.headers


async def test_a_stand_ins_approval_says_whom_it_was_for(caller, payments):
    await caller.send(REFUND, ACTION, operation(ARGUMENTS, approvers=["U1", "U2"], on_behalf_of=["U3"]))
    assert payments.requests[0].headers["Signoff-On-Behalf-Of"] == "U3"


@pytest.mark.parametrize(
    ("status", "reply"),
    [(204, "accepted"), (409, "conflict"), (412, "conflict"), (404, "refused"), (422, "refused")]
    + [(status, "silence") for status in (307, 408, 425, 429, 500)],
)
async def test_action_statuses(caller, payments, status, reply):
    payments.answer = web.Response(status=status, headers={"Location": "/elsewhere"})
    assert (await send(caller)).reply == reply
    assert len(payments.requests) == 1


@pytest.mark.parametrize("verb", ["post", "put", "patch", "delete"])
async def test_a_lost_reply_is_unknown_and_never_sent_again(caller, payments, verb):
    async def hang_up(request):
        request.transport.close()
        return web.Response()

    payments.answer = hang_up
    assert (await send(caller, changed(REFUND, ("post:", f"{verb}:")))).reply == "silence"
    assert len(payments.requests) == 1


async def test_a_timeout_is_unknown(caller, payments):
    payments.answer = lambda request: asyncio.Event().wait()
    sent = await send(caller, changed(REFUND, ("    post:", "    timeout: 50ms\n    post:")))
    assert (sent.reply, sent.detail) == (
        "silence",
        "payments POST /orders/…/refunds gave no answer in 0.05 s.",
    )


async def test_a_server_that_is_down_is_transient(caller, payments):
    await payments.server.close()
    error = await failure(read(caller))
    assert (str(error), error.permanent) == ("payments can't be reached.", False)


async def test_a_refused_connection_has_sent_nothing(caller, payments):
    await payments.server.close()
    assert await send(caller) == Sent("unreachable", "payments can't be reached.")


async def test_a_reply_is_quoted_redacted_and_bounded(caller, payments):
    payments.answer = web.json_response({"id": "re_1"}, status=201)
    assert (await send(caller)).detail == 'payments answered 201: {"id": "re_1"}'
    payments.answer = web.Response(status=401, text="x" * 965 + TOKEN * 50)
    detail = (await send(caller)).detail
    assert "payments-" not in detail and len(detail) == 1000


async def test_with_private_fields_the_destination_is_not_quoted(caller, payments):
    private = changed(REFUND, ("format: 1", "format: 1\nkeep_from: {slack: [request.reason]}"))
    payments.answer = web.Response(status=422, text="damaged")
    assert (await send(caller, private)).detail == "payments answered 422."
    for status in (200, 500):
        payments.answer = web.json_response({"reason": "damaged"}, status=status)
        assert "damaged" not in (await caller.look_up(private, ACTION, operation(ARGUMENTS))).answer


@pytest.mark.parametrize(
    ("status", "body", "seen", "answer"),
    [
        (200, '{"status": "paid", "amount": 12.5}', "delivered", '"paid"'),
        (200, f'{{"status": "held", "by": "{TOKEN}"}}', "in_progress", "[redacted]"),
        (200, "[]", "not_found", "[]"),
        (200, "null", "not_found", ""),
        (204, "", "not_found", ""),
        (404, "No such refund.", "not_found", ""),
        (200, "<html>", "unreadable", "not JSON"),
        (403, "Not yours.", "unreadable", "403: Not yours."),
    ],
)
async def test_look_up(caller, payments, status, body, seen, answer):
    payments.answer = web.Response(status=status, text=body)
    looked_up = await caller.look_up(REFUND, ACTION, operation(ARGUMENTS))
    assert looked_up.seen == seen and answer in looked_up.answer
    assert payments.requests[0].path == "/v1/refunds/op-1"
