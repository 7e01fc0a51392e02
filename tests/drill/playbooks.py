"""Invented kinds of payment, and one of access. Each is decided, sent or looked up in a way of its own."""

import json
import shutil
from pathlib import Path

CHANNEL = "CPAYMENTS"
LARGE = 500
FIRST_FEE = 1
SETTLES_WITHIN = 20
STUCK_AFTER = 20
LOW_BALANCE = 100
# Policy approves an expense up to SMALL, and AT_MOST of them for one requester in PER seconds.
SMALL, AT_MOST, PER = 250, 2, 60

_POST = {"http": "bank", "post": "/transfers"}
_POST_ONCE = _POST | {"idempotency_header": "Idempotency-Key"}
_ROW = {"sql": "ledger", "row": "select operation from paid where operation = :operation_id"}
_SEARCH = {"operation": "${operation_id}"}
ACTIONS = {
    "pay": {
        "run": _POST_ONCE,
        "look_up": {"http": "bank", "get": "/search", "with": _SEARCH},
        "delivered_when": "${found.results.exists(one, one.status == 'paid')}",
        "failed_when": "${found.results.exists(one, one.status == 'failed')}",
    },
    "wire": {
        "run": _POST | {"http": "gate"},
        "look_up": {"http": "bank", "get": "/operations/${operation_id}"},
        "delivered_when": "${found.status == 'paid' && found.amount == action.amount}",
        "failed_when": "${found.status == 'failed'}",
    },
    # The order shows its latest refund, which may be another case's. Only the balance tells them apart.
    "refund": {
        "run": _POST_ONCE,
        "look_up": {"http": "bank", "get": "/orders/${action.account}"},
        "delivered_when": "${found.refund.status == 'paid' && found.refund.balance == action.balance}",
    },
    "credit": {"run": _POST, "look_up": {"http": "bank", "get": "/page", "with": _SEARCH}},
    "bonus": {"run": _POST, "look_up": {"http": "bank", "get": "/list", "with": _SEARCH}},
    "invoice": {"run": _POST, "look_up": _ROW},
    "grant": {"run": _POST, "look_up": {"python": "tools.is_paid"}},
    "advance": {"run": {"python": "tools.transfer"}, "look_up": _ROW},
    "contract": {"run": _POST, "look_up": {"http": "bank", "get": "/list", "with": _SEARCH}},
    "expense": {"run": _POST, "look_up": {"http": "bank", "get": "/list", "with": _SEARCH}},
    "access": {
        "run": _POST,
        "look_up": {"http": "bank", "get": "/access/${action.account}"},
        "delivered_when": "${found.is_there}",
    },
}
PLAYBOOKS = list(ACTIONS)
_ACCOUNT = {"with": {"id": "${request.account}"}}
_BOOKS = {
    "invoice": {"sql": "ledger", "row": "select balance, remark from accounts where id = :id", **_ACCOUNT},
    "grant": {"python": "tools.account", **_ACCOUNT},
}


def deduplicates(name):
    return "idempotency_header" in ACTIONS[name]["run"]


def quorums(name, release, amount):
    """How many of each group must approve. Each release swaps the two numbers."""
    agents, finance = ((1, 2), (2, 1))[(PLAYBOOKS.index(name) + release) % 2]
    if name == "contract":
        return {"agents": agents, "finance": finance, "legal": 1}
    return {"agents": agents} | ({"finance": finance} if amount > LARGE else {})


def write_playbooks(folder, release):
    for name in PLAYBOOKS:
        if not (folder / name).exists():
            (folder / name).mkdir(parents=True)
            shutil.copy(Path(__file__).with_name("tools.py"), folder / name)
        # A process may be starting, and must not read half a file.
        draft = folder / "draft.yml"
        draft.write_text(json.dumps(_playbook(name, release), indent=1))
        draft.replace(folder / name / "playbook.yml")


def _playbook(name, release):
    book = _payment(name, release)
    if name == "contract":
        groups = quorums(name, release, 0).items()
        book["review"]["stages"] = [
            {"all_of": [{"reviewers": [f"@{one}"], "quorum": n} for one, n in groups]}
        ]
    if name == "expense":
        when = f"${{request.amount <= {SMALL}}}"
        book["review"]["auto_approve"] = {"when": when, "at_most": AT_MOST, "per": f"{PER}s"}
    if name == "access":
        book["form"]["duration"] = {"type": "duration", "max": "1h"}
        book["undo"] = {
            "after": "${request.duration}",
            "label": "Close ${request.account}",
            "run": {"http": "bank", "delete": "/access/${action.account}", "timeout": "3s"},
        }
    return book


def _payment(name, release):
    action, quorum = ACTIONS[name], quorums(name, release, LARGE + 1)
    books = _BOOKS.get(name, {"http": "bank", "get": "/accounts/${request.account}"})
    large = f"${{request.amount > {LARGE}}}"
    return {
        "format": 1,
        "title": f"Payment, release {release}",
        "prefix": name.upper(),
        "form": {
            "account": {"type": "text"},
            "payee": {"type": "text"},
            "amount": {"type": "money", "min": 1, "editable": True},
        },
        "key": ["account"],
        "connections": {one: {"url_env": f"{one.upper()}_URL"} for one in ("bank", "gate", "ledger")},
        "evidence": {"books": books | {"timeout": "3s"}},
        "tools": {
            "other_account": {
                "description": "Reads another account.",
                "parameters": {"id": {"type": "text"}},
                "http": "bank",
                "get": "/accounts/${input.id}",
                "timeout": "3s",
            }
        },
        "thresholds": {"values": {"fee": FIRST_FEE}},
        "rules": {
            "Balance": {"value": "${books.balance}", "refer_below": LOW_BALANCE},
            "Remark": {"value": "${books.remark}", "refer_if_in": ["frozen"]},
        },
        "review": {
            "channel": "#payments",
            "stages": [
                {"reviewers": ["@agents"], "quorum": quorum["agents"]},
                {"reviewers": ["@finance"], "quorum": quorum["finance"], "when": large},
            ],
            "expire_after": "2d",
            "quiet_period": "0s",
        },
        "action": action
        | {
            "label": "Pay from ${request.account}",
            "with": {
                "account": "${request.account}",
                "payee": "${request.payee}",
                "amount": "${request.amount}",
                "balance": "${books.balance}",
                # So the destination's record shows which policy an action ran under.
                "fee": "${threshold.fee}",
            },
            "run": action["run"] | {"timeout": "3s"},
            "look_up": action["look_up"] | {"timeout": "3s"},
            "settles_within": f"{SETTLES_WITHIN}s",
        },
    }
