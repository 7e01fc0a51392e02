"""`signoff playbook test`, and the recipes that it checks."""

import json
import socket
from pathlib import Path

import pytest

from bot.cli.playbooks import RECIPE_NAMES
from tests.unit.playbook.samples import REFUND
from tests.unit.playbook.test_commands import elsewhere, signoff  # noqa: F401

PAID = {"body": {"status": "paid", "amount": 20}}
ANSWERS = {"order": {"body": {"refundable": 50, "age_days": 1, "revision": 3}}, "run": {}, "look_up": PAID}
REQUEST = {"order_id": "A/1", "amount": 20, "reason": "late"}
POST = {"post": "/orders/A%2F1/refunds", "body": {"order_id": "A/1", "amount": 20, "expected_revision": 3}}
RIGHT = {
    "result": "approve",
    "rules": {"Amount": "approve"},
    "reviewers": [["ana@example.com", "raj@example.com"]],
    "can_approve": True,
    "request": REQUEST,
    "sent": {
        "order": {"with": {"id": "A/1"}},
        "run": POST | {"headers": {"idempotency-key": "OPERATION_ID"}},
        "look_up": {"get": "/refunds/OPERATION_ID"},
    },
    "outcome": "done",
    "effect": "verified",
}


def run(expect, answers=None, **example):
    example = {"request": REQUEST, "answers": ANSWERS | (answers or {}), "decision": "approve"} | example
    Path("refund").mkdir()
    Path("refund/playbook.yml").write_text(REFUND.source)
    Path("refund/examples.yml").write_text(json.dumps({"One": example | {"expect": expect}}, indent=1))
    return signoff("playbook", "test", "refund")


@pytest.fixture(autouse=True)
def no_service(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("An example opened a connection"))


@pytest.mark.parametrize("recipe", RECIPE_NAMES)
def test_a_new_playbook_passes_its_checks_and_its_own_examples(recipe):
    assert signoff("playbook", "new", "mine", "--from", recipe).exit_code == 0
    checked, tested = signoff("playbook", "check", "mine"), signoff("playbook", "test", "mine")
    assert (checked.exit_code, "Note:" in checked.stdout) == (0, False), checked.output
    assert tested.exit_code == 0 and tested.stdout.count("ok    mine: ") >= 2, tested.output
    assert "prefix: MINE\n" in Path("mine/playbook.yml").read_text()


def test_all_that_is_expected_holds():
    result = run(RIGHT)
    assert (result.exit_code, result.stdout) == (0, "ok    refund: One\n1 passed, 0 missed.\n")


@pytest.mark.parametrize(
    "wrong",
    [
        {"result": "refer"},
        {"rules": {"Amuont": "approve"}},
        {"reviewers": [["ana@example.com"]]},
        {"can_approve": False},
        {"ignored": True},
        {"outcome": "failed"},
        {"effect": "unverified"},
        {"sent": {"run": []}},
        {"sent": {"run": [POST, POST]}},
        {"sent": {"run": {"post": POST["post"]}}},
        {"sent": {"run": POST | {"body": POST["body"] | {"amount": "20"}}}},
        {"sent": {"run": POST | {"headers": {"Idempotency-Key": "another"}}}},
        {"sent": {"order": {"with": {"id": "A"}}}},
    ],
)
def test_each_expectation_can_miss(wrong):
    result = run(wrong)
    assert result.exit_code == 1 and result.stdout.splitlines()[1].lstrip().startswith(next(iter(wrong)))


@pytest.mark.parametrize(
    ("answers", "sends", "outcome", "effect"),
    [
        ({"run": {"fault": "lost"}}, 1, "done", "verified"),
        ({"run": [{"fault": "lost"}, {}], "look_up": [{"status": 404}] * 2 + [PAID]}, 2, "done", "verified"),
        ({"run": {"status": 402}}, 1, "failed", "refused"),
        ({"run": {"status": 409}}, 1, "pending", "conflict"),
        ({"run": {"fault": "unreachable"}}, 14, "failed", "refused"),
        ({"look_up": {"body": {"status": "held"}}}, 1, "pending", "pending"),
        ({"look_up": [{"body": {"status": "held"}}] * 3 + [PAID]}, 1, "done", "verified"),
    ],
)
def test_the_action_runs_by_the_real_rules(answers, sends, outcome, effect):
    result = run({"sent": {"run": [POST] * sends}, "outcome": outcome, "effect": effect}, answers)
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize(
    ("decision", "outcome"), [("deny", "denied"), ("expire", "expired"), ("cancel", "cancelled")]
)
def test_the_other_decisions(decision, outcome):
    assert run({"outcome": outcome, "sent": {"run": []}}, decision=decision).exit_code == 0


@pytest.mark.parametrize(
    ("example", "message"),
    [
        ({"expect": {}}, "could never miss"),
        ({"answers": {"ordre": {}}}, "Did you mean 'order'?"),
        ({"answers": {"run": {"real": True}}}, "no answer for run"),
        ({"request": REQUEST | {"amount": "lots"}}, "can't be filed"),
        ({"request": REQUEST | {"amount": 60}, "expect": {"result": "decline"}}, "refused: needs override"),
        ({"request": None, "event": {"id": 1}}, "one of the triggers"),
    ],
)
def test_an_example_that_cant_be_played_fails(example, message):
    result = run(**{"expect": {"result": "approve"}} | example)
    assert result.exit_code == 1 and message in result.output, result.output


def test_a_folder_without_examples_fails():
    result = signoff("playbook", "test", REFUND.folder)
    assert result.exit_code == 1 and "examples.yml" in result.stderr
