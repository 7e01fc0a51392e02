"""What is due when, and which of a round's clocks the next round takes over."""

import pytest

from signoff.cases import settle, timers
from signoff.cases.handlers import Checked
from signoff.cases.messages import Kind
from tests.unit.cases.building import (
    DAY,
    FOLLOW_UP,
    HOUR,
    MINUTE,
    ORDER,
    QUORUM_OF_TWO,
    SECOND,
    START,
    TWO_STAGES,
    begin,
    case_in,
    change_today,
    command,
    filed,
    gather,
    person,
    playbook,
    send,
    told,
    wait,
)

CLOCKS = {"remind_after": "4h", "escalate": {"after": "1d", "to": ["@managers"]}}


@pytest.mark.parametrize(
    ("state", "review", "due"),
    [
        ("gathering", {}, 30 * DAY),
        ("in_review", {}, 2 * DAY),
        ("in_review", CLOCKS, 4 * HOUR),
        ("in_review", {"escalate": CLOCKS["escalate"]}, DAY),
        ("questioned", CLOCKS, 4 * HOUR),
        ("questioned", {"escalate": CLOCKS["escalate"]}, 2 * DAY),
        ("approved", CLOCKS, 30 * DAY + 15 * MINUTE),
        ("failed", CLOCKS, 7 * DAY),
        ("done", CLOCKS, None),
        ("denied", CLOCKS, None),
    ],
)
def test_when_a_case_wakes(state, review, due):
    assert timers.wake_at(case_in(state, review=review)) == (due and START + due)


@pytest.mark.parametrize(
    ("state", "after", "status"),
    [
        ("gathering", 30 * DAY, "expired"),
        ("in_review", 2 * DAY, "expired"),
        ("questioned", 2 * DAY, "expired"),
        ("approved", 30 * DAY + 15 * MINUTE, "expired"),
        ("failed", 7 * DAY, "failed"),
    ],
)
class TestTheEnd:
    def test_comes_on_time(self, state, after, status):
        file = case_in(state)
        wait(file, after - SECOND)
        assert file.case.closed_at is None

        wait(file, SECOND)
        assert (file.case.status, file.case.closed_at) == (status, START + after)

    def test_waits_until_a_restore_is_reconciled(self, state, after, status):
        file = case_in(state)
        change_today(file, restored=True)
        wait(file, after + DAY)
        assert file.case.closed_at is None

        change_today(file, restored=False)
        wait(file, MINUTE)
        assert (file.case.status, file.case.step) == (status, "closed")


@pytest.mark.parametrize("state", ["attempted", "pending", "unknown"])
def test_an_action_that_may_take_effect_is_looked_up_and_never_expires(state):
    file = case_in(state)
    wait(file, 100 * DAY)

    assert (file.case.status, file.case.step) == ("acting", "act")


def test_an_expiry_runs_its_follow_up():
    file = case_in("expired", on_expiry=FOLLOW_UP)

    assert (file.case.status, file.case.step, file.operation.kind) == ("expired", "act", "on_expiry")


@pytest.mark.parametrize(("clicked", "outcome"), [(2 * DAY - SECOND, "accepted"), (2 * DAY, "closed")])
def test_a_click_is_judged_by_its_own_time_however_late_the_worker(clicked, outcome):
    file = case_in("in_review")
    file.now += clicked
    file.receive(click := command(file, "approve"))
    file.now += DAY
    settle.settle(file, Checked(click.id, person("UAGENT")))

    assert click.outcome == outcome


@pytest.mark.parametrize(
    ("state", "reminded"), [("in_review", ["reviewers"]), ("questioned", ["UREQUESTER"]), ("approved", [])]
)
def test_whoever_is_awaited_is_reminded_again_and_again(state, reminded):
    file = case_in(state, review=CLOCKS)
    for time, reminders in [(4 * HOUR - SECOND, 0), (SECOND, 1), (HOUR, 1), (3 * HOUR, 2)]:
        wait(file, time)
        assert told(file, Kind.REMIND_AWAITED) == reminded * reminders


@pytest.mark.parametrize(("after", "outcome"), [(DAY - SECOND, "not_reviewer"), (DAY, "accepted")])
def test_an_escalation_admits_more_reviewers(after, outcome):
    file = case_in("in_review", review=CLOCKS)
    wait(file, after)

    assert "@agents" in file.round.awaiting
    assert send(file, "approve", "UMANAGER") == outcome


def clocks(file):
    return file.round.expires_at - START, file.round.remind_at - START, file.round.escalate_at - START


def test_a_later_stage_has_its_own_reminder_and_escalation_and_the_rounds_expiry():
    file = case_in("in_review", TWO_STAGES, review=CLOCKS)
    wait(file, HOUR)
    send(file, "approve")

    assert clocks(file) == (2 * DAY, 5 * HOUR, DAY + HOUR)


KEPT, ANEW = (2 * DAY, 4 * HOUR, DAY), (2 * DAY + HOUR, 5 * HOUR, DAY + HOUR)
CHANGES = {
    "a program's update": lambda file: send(file, "facts", "api:shop", message="News"),
    "evidence": lambda file: gather(file, ORDER | {"age_days": 6}),
    "a threshold": lambda file: change_today(file, thresholds={"north": {"usual_days": 3}}),
    "the stages": lambda file: change_today(file, spec=playbook(CLOCKS | QUORUM_OF_TWO).spec),
    "the requester": lambda file: send(file, "facts", "UREQUESTER", message="More"),
    "an edit": lambda file: send(file, "edit", changes={"amount": 50}),
}


@pytest.mark.parametrize(
    ("state", "change", "expected"),
    [
        ("in_review", "a program's update", KEPT),
        ("in_review", "evidence", KEPT),
        ("in_review", "a threshold", KEPT),
        ("in_review", "the stages", KEPT),
        ("in_review", "the requester", (2 * DAY + HOUR, 4 * HOUR, DAY)),
        ("in_review", "an edit", ANEW),
        ("questioned", "the requester", ANEW),
        ("approved", "a threshold", ANEW),
    ],
)
def test_the_clocks_of_the_next_round(state, change, expected):
    file = case_in(state, review=CLOCKS)
    wait(file, HOUR)
    CHANGES[change](file)
    wait(file)
    if file.case.status == "gathering":
        gather(file)

    assert (file.round.number, clocks(file)) == (2, expected)


def test_no_round_outlasts_the_deadline():
    file = case_in("in_review", review={"deadline": "2d12h"})
    wait(file, DAY)
    send(file, "facts", "UREQUESTER", message="More")
    gather(file)

    assert file.round.expires_at == START + 2 * DAY + 12 * HOUR


def test_each_change_starts_the_quiet_period_anew():
    file = case_in("in_review", review={"quiet_period": "3s"})
    for _ in range(2):
        send(file, "facts", "UREQUESTER", message="More")
        wait(file, 2 * SECOND)
        assert file.case.step == "wait"

    wait(file, SECOND)
    assert file.case.step == "gather"


@pytest.mark.parametrize(("kind", "outcome"), [("approve", None), ("cancel", "accepted")])
def test_a_decision_waits_while_old_evidence_is_fetched_again_and_a_cancel_does_not(kind, outcome):
    file = filed()
    gather(file, max_age=HOUR)
    assert timers.wake_at(file) == START + HOUR
    wait(file, HOUR)

    assert (file.case.status, file.case.step) == ("awaiting_review", "gather")
    assert send(file, kind) == outcome


@pytest.mark.parametrize(
    ("state", "hold", "step", "resumed"),
    [
        ("approved", "paused", begin, "act"),
        ("approved", "unconfirmed", begin, "act"),
        ("approved", "restored", begin, "act"),
        ("gathering", "unconfirmed", gather, "gather"),
    ],
)
def test_a_held_case_goes_on_when_the_hold_ends(state, hold, step, resumed):
    file = case_in(state)
    change_today(file, **{hold: True})
    step(file)
    wait(file, HOUR)
    assert (file.case.held, file.case.step, file.operation) == (True, "wait", None)

    change_today(file, **{hold: False})
    wait(file)
    assert (file.case.held, file.case.step) == (False, resumed)
