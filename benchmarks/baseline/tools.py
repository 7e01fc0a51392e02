"""What the baseline tells the model, and the tools that it offers."""

import csv
from collections.abc import Callable

from benchmarks.baseline.workflows import Json
from benchmarks.loans import PLAYBOOK
from playbooks.loan import tools

SYSTEM = (
    "Gather the evidence with the tools, compare it with the lending policy, and then call `recommend` "
    "with up to four reasons. Each cites the tools that it rests on.\n\n"
) + (PLAYBOOK / "prompt.md").read_text()
_POLICY = {row["purpose"]: row for row in csv.DictReader((PLAYBOOK / "thresholds.csv").read_text().split())}


def lending_policy(purpose: str) -> dict[str, str]:
    return _POLICY[purpose]


FUNCTIONS: dict[str, Callable[..., object]] = {
    function.__name__: function
    for function in (tools.credit_check, tools.income_verification, tools.debt_to_income, lending_policy)
}


def _object(**properties: Json) -> Json:
    required = list(properties)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _tool(name: str, description: str, **properties: Json) -> Json:
    return {"name": name, "description": description, "strict": True, "input_schema": _object(**properties)}


_TEXT, _NUMBER = {"type": "string"}, {"type": "number"}
DEFINITIONS = [
    _tool("credit_check", "The applicant's score, flags and monthly debt.", applicant_id=_TEXT),
    _tool("income_verification", "The applicant's income and employment.", applicant_id=_TEXT),
    _tool(
        "debt_to_income", "The ratio with the new loan.", amount=_NUMBER, monthly_debt=_NUMBER, income=_NUMBER
    ),
    _tool("lending_policy", "The thresholds for a purpose.", purpose=_TEXT),
    _tool(
        "recommend",
        "Give the reviewer your recommendation.",
        verdict={"type": "string", "enum": ["approve", "deny", "request_info"]},
        reasons={"type": "array", "items": _object(text=_TEXT, evidence={"type": "array", "items": _TEXT})},
    ),
]
