"""The keys of calls, connections and triggers that can't work, or can't take effect."""

import pytest

from signoff.playbook import plans, scopes
from signoff.playbook.load import load_folder
from tests.unit.playbook.samples import REFUND, changed
from tests.unit.playbook.test_commands import elsewhere  # noqa: F401
from tests.unit.playbook.test_lint import check

RUN, GET = "    idempotency_header: Idempotency-Key", "    get: /refunds/${operation_id}"
AUTH, TOP = "token_env: PAYMENTS_TOKEN", "key: [order_id]"
INPUT = "input: {order_id: '${event.id}', amount: 1, reason: late}"
TRIGGER = TOP + "\ntriggers:\n  shop: {signature: stripe, secret_env: S, %s}"
GRAPHQL = "    post: /graphql\n    body: {query: '%s'}"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (RUN, "    with: {}", "body: none"),
        (RUN, "    with: {a: 1}", "no arguments of its own"),
        (RUN, "    body: {a: '${request.amount}'}", "'request' is not known here"),
        (RUN, "    form: {a: '${order.revision}'}", "'order' is not known here"),
        (RUN, "    headers: {X-Who: '${requester.email}'}", "'requester' is not known here"),
        (RUN, "    body: {a: '${reply.id}'}", "'reply' is not known here"),
        (RUN, "    form: {a: {b: null}}", "form.a.b: It has no value"),
        (RUN, "    body: {a: 1}\n    form: {a: 1}", "not both"),
        (RUN, "    body: None", "`none`"),
        (RUN, "    select: ${reply.id}", "Only a read"),
        (RUN, "    headers: {authorization: Bearer abc}", "secret in the file"),
        (RUN, "    headers: {Signoff-Approvers: U1}", "sets this header"),
        (RUN, RUN + "\n    headers: {idempotency-key: one}", "sets Idempotency-Key itself"),
        (RUN, "    form: {a: \"${minor_units(action.amount, 'ISK')}\"}", "Services differ"),
        (RUN, "    form: {a: \"${minor_units(round(action.amount), 'US')}\"}", "not a currency"),
        (GET, GET + "\n    body: none", "A get has neither"),
        (GET, GET + "\n    idempotent: true", "Only an action's run"),
        (GET, GET + "\n    pages: {next: {after: 1}}", "needs `while`"),
        (GET, GET + "\n    select: result.data", "Write ${result.data}"),
        (GET, "    post: /search", "may only read"),
        (GET, "    post: /orders/${action.order_id}/refunds\n    body: {}", "carries out an action"),
        (GET, GRAPHQL % "mutation { pay { id } }", "carries out an action"),
        (GET, GRAPHQL % '{ refund(id: "${operation_id}") { id } }', "under `variables`"),
        ("    max_age: 1d", "    headers: {A: b}", "Only an http call"),
        (AUTH, "auth: {scheme: SSWS}", "need token_env"),
        (AUTH, AUTH + ", auth: {basic: {user_env: U}}", "name their own secrets"),
        (AUTH, AUTH + ", headers: {A: '${request.amount}'}", "constants"),
        ("url_env: SHOP_DATABASE_URL", "url_env: SHOP_DATABASE_URL, token_env: T", "no effect"),
        ("type: text,", "type: text, currency: EUR,", "no effect"),
        ("order ${request.order_id}", "order ${requester.mail}", "Did you mean 'email'?"),
        (TOP, TRIGGER % f"key: one, {INPUT}", "the same case"),
        (TOP, TRIGGER % "key: '${event.id}', input: {amount: 1, reason: late}", "requires 'order_id'"),
        (TOP, TRIGGER % f"key: '${{request.amount}}', {INPUT}", "'request' is not known here"),
    ],
)
def test_check_names_the_mistake(old, new, message):
    first, last = check(old, new).stderr.splitlines()
    assert message in first and last == "1 mistake."


def test_a_released_playbook_with_an_idle_key_still_loads(tmp_path):
    assert check(RUN, "    with: {}").exit_code == 1
    assert load_folder(tmp_path / "refund").spec.action.run.with_ == {}


def test_check_notes_an_argument_that_is_shown_and_not_sent():
    noted = check(RUN, "    form: {revision: '${action.expected_revision}'}").stdout
    assert [name for name in REFUND.spec.action.with_ if f"with.{name} " in noted] == ["amount"]


def test_what_cant_be_sent_cant_be_approved():
    spec = changed(REFUND, (RUN, "    form: {a: \"${minor_units(action.amount / 3, 'USD')}\"}")).spec
    for amount, unknown in ((30, []), (10, ["minor_units(action.amount / 3, 'USD')"])):
        facts = {"request": {"order_id": "A", "amount": amount}, "order": {"revision": 1}}
        assert plans.plan(spec, spec.action, facts).unknown == unknown


@pytest.mark.parametrize("name", ["requester", "case", "result", "reply"])
def test_a_playbooks_own_evidence_keeps_its_name(name):
    playbook = changed(REFUND, ("  order:", f"  {name}:"), *[("${order.", f"${{{name}.")] * 3)
    facts = {"request": {"order_id": "A", "amount": 1}, name: {"revision": 7}}
    assert plans.plan(playbook.spec, playbook.spec.action, facts).arguments["expected_revision"] == 7
    assert scopes.context_used(playbook) == set()
