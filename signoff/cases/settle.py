"""Brings a case up to date: its commands in order, then its timers. Every step ends with this."""

from signoff.cases import eligibility, grants, handlers, timers
from signoff.cases.casefile import CaseFile
from signoff.cases.commands import DECISIONS
from signoff.cases.handlers import Checked
from workflows.messages import Position


def settle(file: CaseFile, checked: Checked | None = None) -> None:
    """Stops early at a command that needs a look-up which `checked` doesn't hold."""
    while file.pending:
        # A click made in time counts even if no worker ran until after the deadline.
        timers.tick(file, file.pending[0].received_at)
        command = file.pending[0]
        if _waits_for_refresh(file) and not eligibility.refuse_by_state(file, command):
            # A refresh can go on failing, and nobody needs it to end the case.
            command = next((one for one in file.pending if one.kind in ("cancel", "withdraw")), command)
            if command.kind in DECISIONS:
                return
        refusal = eligibility.refuse_by_state(file, command)
        if refusal is None:
            own = checked if checked and checked.command_id == command.id else None
            if own is None and handlers.needs_check(command):
                return
            refusal = handlers.apply(file, command, own or Checked(command.id))
        file.answer(command, refusal or "accepted")
    timers.tick(file, file.now)


def position(file: CaseFile) -> Position:
    case = file.case
    if file.pending and not _waits_for_refresh(file):
        return Position("advance")
    if grants.is_due(file):
        return Position("undo")
    return Position(case.step, case.last_seq, timers.wake_at(file) if case.step == "wait" else None)


def _waits_for_refresh(file: CaseFile) -> bool:
    """Whether the next command is a decision on evidence that is being fetched again."""
    return file.pending[0].kind in DECISIONS and file.case.step == "gather" and file.live_round is not None
