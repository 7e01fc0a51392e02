"""A case's statuses, and the moves between them."""

from typing import get_args

import pytest

from signoff.cases import lifecycle
from signoff.cases.records import Status
from tests.unit.cases.building import STATES, case_in, filed

OPEN = "gathering awaiting_review awaiting_info acting failed"
# For each move: the statuses that it starts from, the one that it gives, if another, and the next step.
MOVES = {
    "gather": (OPEN, "gathering", "gather"),
    "wait_for_more_facts": ("gathering", None, "wait"),
    "hold_for_thresholds": ("gathering", None, "wait"),
    "ask_model": ("gathering", None, "recommend"),
    "run_models_tools": ("gathering", None, "use_tools"),
    "open_round": ("gathering", "awaiting_review", "wait"),
    "refresh_evidence": ("awaiting_review acting", None, "gather"),
    "keep_reviewing": ("awaiting_review", None, "wait"),
    "ask_requester": ("awaiting_review", "awaiting_info", "wait"),
    "approve": ("awaiting_review", "acting", "act"),
    "act": ("acting denied expired cancelled", None, "act"),
    "hold_action": ("acting denied expired cancelled", None, "wait"),
    "wait_for_destination": ("acting denied expired cancelled", None, "wait"),
    "fail": ("acting", "failed", "wait"),
    "recover_action": (OPEN, "acting", "wait"),
    "approved": ("acting", "approved", "wait"),
    "denied": (OPEN, "denied", "wait"),
    "expired": (OPEN, "expired", "wait"),
    "cancelled": (OPEN, "cancelled", "wait"),
    "close": ("approved denied expired cancelled failed", None, "closed"),
}


def with_status(status):
    file = filed()
    file.case.status = status
    return file


@pytest.mark.parametrize("move", get_args(lifecycle.Move))
def test_a_move_gives_its_status_and_step(move):
    starts, status, step = MOVES[move]
    for start in starts.split():
        file = with_status(start)
        lifecycle.move(file, move)

        case = file.case
        assert (case.status, case.step) == (status or start, step)
        assert (case.held, bool(case.closed_at)) == (move.startswith("hold_"), move == "close")


@pytest.mark.parametrize("move", get_args(lifecycle.Move))
def test_a_move_from_any_other_status_raises_and_changes_nothing(move):
    for status in set(get_args(Status)) - set(MOVES[move][0].split()):
        file = with_status(status)

        with pytest.raises(RuntimeError, match=f"{status} has no move {move}"):
            lifecycle.move(file, move)
        assert file.case == with_status(status).case


def test_commands_replies_and_time_reach_every_status():
    assert {case_in(state).case.status for state in STATES} == set(get_args(Status))
