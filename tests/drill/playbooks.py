"""Two invented kinds of payment. The destination deduplicates `pay`, and would double a `wire`."""

import json

CHANNEL = "CPAYMENTS"
LARGE = 500
AGENT_QUORUM = {"pay": 1, "wire": 2}
FINANCE_QUORUM = {"pay": 2, "wire": 1}


def quorums(name, amount):
    """How many of each group must approve."""
    return {"agents": AGENT_QUORUM[name]} | ({"finance": FINANCE_QUORUM[name]} if amount > LARGE else {})


def write_playbooks(folder):
    for name in AGENT_QUORUM:
        (folder / name).mkdir()
        (folder / name / "playbook.yml").write_text(json.dumps(_playbook(name), indent=1))
    return [folder / name for name in AGENT_QUORUM]


def _playbook(name):
    deduplication = {"idempotency_header": "Idempotency-Key"} if name == "pay" else {}
    large = f"${{request.amount > {LARGE}}}"
    return {
        "format": 1,
        "title": "Payment",
        "prefix": name.upper(),
        "form": {
            "account": {"type": "text"},
            "payee": {"type": "text"},
            "amount": {"type": "money", "min": 1, "editable": True},
        },
        "connections": {"bank": {"url_env": "BANK_URL"}},
        "evidence": {"books": {"http": "bank", "get": "/accounts/${request.account}", "timeout": "3s"}},
        "tools": {
            "other_account": {
                "description": "Reads another account.",
                "parameters": {"id": {"type": "text"}},
                "http": "bank",
                "get": "/accounts/${input.id}",
                "timeout": "3s",
            }
        },
        "rules": {
            "Balance": {"value": "${books.balance}", "refer_below": 100},
            "Remark": {"value": "${books.remark}", "refer_if_in": ["frozen"]},
        },
        "review": {
            "channel": "#payments",
            "stages": [
                {"reviewers": ["@agents"], "quorum": AGENT_QUORUM[name]},
                {"reviewers": ["@finance"], "quorum": FINANCE_QUORUM[name], "when": large},
            ],
            "expire_after": "2d",
            "quiet_period": "0s",
        },
        "action": {
            "label": "Pay from ${request.account}",
            "with": {
                "account": "${request.account}",
                "payee": "${request.payee}",
                "amount": "${request.amount}",
                "balance": "${books.balance}",
            },
            "run": {"http": "bank", "post": f"/{name}", "timeout": "3s", **deduplication},
            "look_up": {"http": "bank", "get": "/operations/${operation_id}", "timeout": "3s"},
            "delivered_when": "${found.amount == action.amount}",
        },
    }
