"""Builds one refund case in a given state, by the way that a real case gets there, with no server.

Up to 500 it needs one of @agents. Above that, one of @finance follows. Above 1,000 the policy declines,
and @finance may override.
"""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from uuid import UUID

from signoff.cases import effects, proposals, settle
from signoff.cases.casefile import CaseFile, Today
from signoff.cases.commands import Command
from signoff.cases.eligibility import Standing
from signoff.cases.handlers import Checked
from signoff.cases.operations import LookedUp, Sent
from signoff.cases.records import Case, Evidence, HandedIn
from signoff.playbook import load
from tests.shop import refund_playbook

START = datetime(2030, 1, 1, tzinfo=UTC)
SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=seconds) for seconds in (1, 60, 3600, 86400))
ONE_STAGE, TWO_STAGES, DECLINED = 100, 900, 2000
ORDER = {"refundable": 1000, "age_days": 5, "revision": 1}
GROUPS = {
    "@agents": {"UAGENT", "UAGENT2", "UBOTH", "UREQUESTER"},
    "@finance": {"UFINANCE", "UBOTH"},
    "@managers": {"UMANAGER"},
}

# Parts of a playbook
FOLLOW_UP = {"label": "Tell the shop", "run": {"http": "shop", "post": "/notices"}}
BY_CALLER = {"takes": ["action"], "action": {"label": "Let the caller refund", "report_within": "1h"}}
QUORUM_OF_TWO = {"stages": [{"reviewers": ["@agents"], "quorum": 2}]}


def playbook(review=None, **parts):
    source = refund_playbook() | parts
    source["review"] |= review or {}
    return _parsed(json.dumps(source))


@cache
def _parsed(source):
    return load.parse("refund", source, "", Path())


def filed(amount=ONE_STAGE, **parts):
    return filed_under(playbook(**parts), amount)


def filed_under(book, amount):
    case = Case(
        id=UUID(int=1),
        number="REFUND-1",
        playbook="refund",
        playbook_hash=book.hash,
        key="k",
        keyed_by_caller=True,
        requester="UREQUESTER",
        barred=["UREQUESTER"],
        request={"order_id": "A1", "amount": amount},
        created_at=START,
        deadline=START + book.spec.review.deadline,
        progress_at=START,
    )
    if book.spec.caller_acts:
        case.supplied["action"] = HandedIn(value={"amount": amount}, by="api:agent", at=START)
    return CaseFile(case, book, Today(book.spec, {"north": {"usual_days": 30}}, 1, False), START)


def case_in(state, amount=ONE_STAGE, **parts):
    file = filed(amount, **parts)
    _bring(file, state)
    return file


def _bring(file, state):
    if state != "gathering":
        before, step = _WAYS[state]
        _bring(file, before)
        step(file)


def gather(file, order=ORDER, max_age=None):
    """As the step does it. With no order, the tool has failed."""
    found = Evidence(
        case_id=file.case.id,
        tool_call_id=f"order-{file.case.look}",
        look=file.case.look,
        name="order",
        label="Order",
        source="shop",
        arguments={},
        result=order,
        error=None if order else "The shop is down.",
        fetched_at=file.now,
        expires_at=max_age and file.now + max_age,
    )
    findings = proposals.find(file, [found])
    if not (file.live_round and proposals.keep_or_void(file, file.live_round, findings)):
        proposals.open_round(file, findings, [], None, None)


def person(user, account="member", stands_in_for=(), **more):
    holds = frozenset({user, *(group for group, members in GROUPS.items() if user in members)})
    return Standing(user, account, holds, START, stands_in_for=list(stands_in_for), **more)


def command(file, kind, actor="UAGENT", review_id=None, **details):
    return Command(
        id=f"command-{file.case.last_seq + 1}",
        case_id=file.case.id,
        kind=kind,
        actor=actor,
        review_id=review_id or (file.round and file.round.review_id),
        details=details,
        received_at=file.now,
    )


def send(file, kind, actor="UAGENT", review_id=None, checked=None, **details):
    """The command's outcome. `actor` is a user id, or a `person`."""
    standing = person(actor) if isinstance(actor, str) else actor
    sent = command(file, kind, standing.user, review_id, **details)
    file.receive(sent)
    settle.settle(file, Checked(sent.id, standing, **checked or {}))
    return sent.outcome


def wait(file, time=timedelta(0)):
    file.now += time
    settle.settle(file)


def change_today(file, **changes):
    file.today = replace(file.today, **changes)


def begin(file):
    approvers = [vote.user for vote in file.round.approvals]
    return effects.begin(file, {user: person(user) for user in approvers})


def observe(file, reply, seen=None):
    effects.observe(file, file.operation, reply and Sent(reply, "A reply."), seen and LookedUp(seen))


def told(file, kind):
    return [message.recipient for message in file.changes.messages if message.kind == kind]


def _hear_nothing(file):
    observe(file, "silence", "not_found")
    file.now += 15 * MINUTE
    for _ in range(5):
        observe(file, None, "not_found")


# Each state, with the one before it and the step between them.
_WAYS = {
    "in_review": ("gathering", gather),
    "questioned": ("in_review", lambda file: send(file, "ask", "UAGENT2", reason="Which order?")),
    "approved": ("in_review", lambda file: send(file, "approve", "UAGENT2")),
    "attempted": ("approved", begin),
    "unsent": ("attempted", lambda file: observe(file, "unreachable")),
    "pending": ("attempted", lambda file: observe(file, "accepted", "in_progress")),
    "unknown": ("attempted", _hear_nothing),
    "failed": ("attempted", lambda file: observe(file, "refused")),
    "done": ("attempted", lambda file: observe(file, "accepted", "delivered")),
    "denied": ("in_review", lambda file: send(file, "deny", "UAGENT2", reason="Fraud", message="Sorry")),
    "expired": ("in_review", lambda file: wait(file, 2 * DAY)),
    "cancelled": ("in_review", lambda file: send(file, "withdraw", "UREQUESTER")),
}
STATES = ["gathering", *_WAYS]
