"""The stripe-refund recipe, from request to refund, against stripe-stateful-mock."""

import re
import time
from dataclasses import replace
from datetime import timedelta

import aiohttp
import pytest
from jsonschema import Draft4Validator, ValidationError
from typer.testing import CliRunner
from yarl import URL

from bot.cli.app import app
from tests.peers.proxy import proxy_to
from tests.peers.support import install_recipe, node_server, vendor_document
from tests.stack.test_action import A_MINUTE, effects
from tests.world import ROOT, buttons, until

pytestmark = pytest.mark.long

KEY = "sk_test_for_the_recipe"


class Stripe:
    """The tests' own calls go straight to the mock, so that `wire` has only Signoff's."""

    def __init__(self, session, wire):
        self.session, self.wire = session, wire

    async def call(self, method, path, **options):
        async with self.session.request(method, path, **options) as response:
            return await response.json()

    async def charge(self, **fields):
        fields = {"amount": 5000, "currency": "usd", "source": "tok_visa"} | fields
        charge = (await self.call("POST", "/v1/charges", data=fields))["id"]

        async def disputed():
            return (await self.call("GET", f"/v1/charges/{charge}"))["disputed"]

        if fields["source"] == "tok_createDispute":
            await until(disputed, "the dispute")
        return charge

    async def refund(self, charge, cents, times=1):
        for _ in range(times):
            await self.call("POST", "/v1/refunds", data={"charge": charge, "amount": cents})

    async def refunded(self, charge):
        refunds = await self.call("GET", "/v1/refunds", params={"charge": charge})
        return sorted(refund["amount"] for refund in refunds["data"])

    def show_refunds_as(self, status):
        """The mock's own refunds succeed at once."""

        def changed(item):
            if item.get("object") == "list":
                return item | {"data": [changed(one) for one in item["data"]]}
            return item | {"status": status} if item.get("object") == "refund" else item

        self.wire.rewrite = lambda exchange: changed(exchange.answer)


@pytest.fixture(scope="module")
async def mock_url(tmp_path_factory):
    async with node_server("stripe.js", tmp_path_factory.mktemp("stripe")) as url:
        yield url


@pytest.fixture
async def stripe(world, mock_url):
    wire = await world.stack.enter_async_context(proxy_to(mock_url))
    install_recipe(world, "stripe-refund", "stripe")
    world.env |= {"STRIPE_URL": wire.url, "STRIPE_KEY": KEY}
    await world.start()
    async with aiohttp.ClientSession(mock_url, headers={"Authorization": f"Bearer {KEY}"}) as session:
        yield Stripe(session, wire)


async def approved(world, charge, amount=19.99):
    case = await world.in_review("stripe", charge=charge, amount=amount)
    await case.approve()
    return case


async def verified(case):
    action = (await case.reaches(status="approved"))["action"]
    assert action["effect"] == "verified"
    return action["operation_id"]


async def pending(world, stripe, charge):
    stripe.show_refunds_as("pending")
    case = await approved(world, charge)
    await case.reaches(status="acting", health="waiting")
    assert await effects(world) == ["attempted", "pending"]
    return case


async def ask_in_slack(world, charge, amount):
    """Unlike a program's request, this has no key of its own, so the playbook's `key` decides."""
    await world.slack.command("UREQUESTER", "CGENERAL", "/signoff new stripe")
    await until(lambda: world.slack.view("UREQUESTER"), "the form")
    assert await world.fill("UREQUESTER", {"Charge": charge, "Amount": amount}) == {}


@pytest.mark.parametrize("command", ["check", "test"])
def test_the_recipe_passes_check_and_its_examples(command):
    result = CliRunner().invoke(app, ["playbook", command, str(ROOT / "recipes/stripe-refund")])
    assert result.exit_code == 0, result.output


async def test_a_refund_goes_in_cents_and_is_verified(world, stripe):
    charge = await stripe.charge()

    operation = await verified(await approved(world, charge, 19.99))

    [post] = stripe.wire.writes
    assert post.form == {"charge": charge, "amount": "1999", "metadata[signoff]": operation}
    assert (post.headers["Idempotency-Key"], post.headers["Authorization"]) == (operation, f"Bearer {KEY}")
    assert {one.headers["Stripe-Version"] for one in stripe.wire.seen} == {"2023-08-16"}
    assert await stripe.refunded(charge) == [1999]


async def test_after_a_lost_reply_the_refund_is_found_and_not_sent_again(world, stripe):
    charge, stripe.wire.lose = await stripe.charge(), ["reply"]

    await verified(await approved(world, charge))

    assert (len(stripe.wire.writes), stripe.wire.lose) == (1, [])
    assert await stripe.refunded(charge) == [1999]


async def test_a_lost_request_is_sent_again_though_an_equal_refund_is_listed(world, stripe):
    charge, stripe.wire.lose = await stripe.charge(), ["request"]
    await stripe.refund(charge, 1999)

    await verified(await approved(world, charge))

    lost, again = stripe.wire.writes
    assert (lost.body, lost.headers["Idempotency-Key"]) == (again.body, again.headers["Idempotency-Key"])
    assert await stripe.refunded(charge) == [1999, 1999]


async def test_a_lost_reply_and_a_list_that_lags_still_give_one_refund(world, stripe):
    def lagging(exchange):
        hidden = exchange.answer["object"] == "list" and len(stripe.wire.writes) < 2
        return exchange.answer | {"data": []} if hidden else exchange.answer

    charge, stripe.wire.lose, stripe.wire.rewrite = await stripe.charge(), ["reply"], lagging

    await verified(await approved(world, charge))

    assert len(stripe.wire.writes) == 2
    assert await stripe.refunded(charge) == [1999]


async def test_what_must_not_be_refunded_cannot_be_approved(world, stripe):
    charges = {
        "Disputed": await stripe.charge(source="tok_createDispute"),
        "Currency": await stripe.charge(currency="eur"),
        "Captured": await stripe.charge(capture="false"),
        "Refundable": await stripe.charge(),
        None: "ch_unknown",
    }
    await stripe.refund(charges["Refundable"], 5000 - 1998)

    for rule, charge in charges.items():
        case = await world.in_review("stripe", charge=charge, amount=19.99)
        _, view = await world.api("GET", f"/v1/cases/{case.number}?evidence=true")
        declined = [one["name"] for one in view["evidence"]["policy"]["rules"] if one["result"] == "decline"]
        assert declined == ([rule] if rule else [])
        shown = buttons(await case.card())
        assert "Deny" in shown and "Approve" not in shown


async def test_two_partial_refunds_are_two_cases_and_a_repeat_is_not_a_third(world, stripe):
    charge = await stripe.charge()

    for amount in ("19.99", "$19.99", "30.01"):
        await ask_in_slack(world, charge, amount)
    cases = [world.case("STRIPE-1"), world.case("STRIPE-2")]
    for case in cases:
        await case.card()
    for case in cases:
        await case.approve()
        await verified(case)

    assert await stripe.refunded(charge) == [1999, 3001]
    assert len(await world.rows("select from cases")) == 2


async def test_stripe_refuses_what_was_refunded_elsewhere_during_the_review(world, stripe):
    charge = await stripe.charge()
    case = await world.in_review("stripe", charge=charge, amount=19.99)
    await stripe.refund(charge, 4000)

    await case.approve()

    await case.reaches(status="failed")
    assert await effects(world) == ["attempted", "refused"]
    assert await stripe.refunded(charge) == [4000]


async def test_150_earlier_refunds_are_read_to_the_end(world, stripe):
    charge, stripe.wire.lose = await stripe.charge(), ["reply"]
    await stripe.refund(charge, 1, times=150)

    await verified(await approved(world, charge))

    first, second = stripe.wire.seen[-2:]
    assert second.url.query["starting_after"] == first.answer["data"][99]["id"]
    assert len(second.answer["data"]) == 51
    assert await stripe.refunded(charge) == [1] * 150 + [1999]


async def test_a_pending_refund_succeeds_later_on_the_second_page(world, stripe):
    charge = await stripe.charge()
    case = await pending(world, stripe, charge)
    [post] = stripe.wire.writes
    # The mock sorts by whole seconds.
    await until(lambda: time.time() > post.answer["created"] + 1)
    await stripe.refund(charge, 1, times=150)

    stripe.show_refunds_as("succeeded")
    await case.skip(A_MINUTE)

    await verified(case)
    last = stripe.wire.seen[-1]
    assert "starting_after" in last.url.query and post.answer in last.answer["data"]
    assert (len(stripe.wire.writes), await world.rows("select from incidents")) == (1, [])


async def test_a_pending_refund_that_fails_fails_the_case(world, stripe):
    case = await pending(world, stripe, await stripe.charge())
    await case.skip(timedelta(hours=1))
    assert await effects(world) == ["attempted", "pending"]

    stripe.show_refunds_as("failed")
    await case.skip(timedelta(hours=1))

    await case.reaches(status="failed")
    assert await effects(world) == ["attempted", "pending", "failed"]
    assert len(stripe.wire.writes) == 1


def check_request(document, exchange):
    """With jsonschema, since openapi-core refuses valid forms and misses unknown fields."""
    [operation] = [
        item[exchange.method.lower()]
        for path, item in document["paths"].items()
        if re.fullmatch(re.sub(r"{\w+}", "[^/]+", path), exchange.url.path)
    ]
    query = {one["name"]: one["schema"] for one in operation.get("parameters", []) if one["in"] == "query"}
    check_fields(exchange.url.query, {"properties": query, "additionalProperties": False})
    if exchange.body:
        content = operation["requestBody"]["content"][exchange.headers["Content-Type"]]
        check_fields(exchange.form, content["schema"])
    assert exchange.headers["Stripe-Version"] == document["info"]["version"]


def check_fields(flat, schema):
    fields = {}
    for name, value in flat.items():
        if nested := re.fullmatch(r"(\w+)\[(\w+)]", name):
            fields.setdefault(nested[1], {})[nested[2]] = value
        else:
            is_integer = schema["properties"].get(name, {}).get("type") == "integer" and value.isdigit()
            fields[name] = int(value) if is_integer else value
    Draft4Validator(schema).validate(fields)


async def test_every_request_passes_stripes_document(world, stripe):
    document = vendor_document("stripe.json")
    charge = await stripe.charge()
    await stripe.refund(charge, 1, times=100)
    await verified(await approved(world, charge))

    _charge, post, _first_page, second_page = stripe.wire.seen
    for exchange in stripe.wire.seen:
        check_request(document, exchange)

    for wrong in (
        replace(post, body=post.body.replace(b"amount=1999", b"amount=19.99")),
        replace(post, body=post.body.replace(b"metadata", b"meta")),
        replace(second_page, url=URL(str(second_page.url).replace("starting_after", "after"))),
    ):
        with pytest.raises(ValidationError):
            check_request(document, wrong)
