"""The loan playbook's tools. A CSV file of applicants stands in for a credit bureau.

The applicants in applicants.csv are invented. LOAN_APPLICANTS names another file with the same columns.
"""

import csv
import os
import re
from functools import lru_cache
from pathlib import Path

APR = 0.115
MONTHS = 36
COLUMNS = (
    "applicant_id",
    "credit_score",
    "trade_lines",
    "flags",
    "monthly_debt",
    "stated_income",
    "verified_income",
    "employment",
    "verification",
)


def credit_check(applicant_id: str) -> dict[str, object]:
    applicant = _applicant(applicant_id)
    return {
        "score": _number(applicant, "credit_score"),
        "trade_lines": _number(applicant, "trade_lines"),
        "flags": re.findall(r"[^\s,;|]+", applicant["flags"]),
        "monthly_debt": _number(applicant, "monthly_debt"),
    }


def income_verification(applicant_id: str) -> dict[str, object]:
    applicant = _applicant(applicant_id)
    return {
        "stated_income": _number(applicant, "stated_income"),
        "verified_income": _number(applicant, "verified_income"),
        "employment": applicant["employment"] or None,
        "verification": applicant["verification"] or None,
    }


def debt_to_income(amount: float, monthly_debt: float | None, income: float | None) -> dict[str, object]:
    """Monthly debt, with the new loan's payment, as a share of monthly income."""
    rate = APR / 12
    payment = amount * rate / (1 - (1 + rate) ** -MONTHS)
    ratio = (
        round((monthly_debt + payment) / (income / 12), 4) if income and monthly_debt is not None else None
    )
    return {"ratio": ratio, "monthly_payment": round(payment, 2), "apr": APR, "months": MONTHS}


def debt_to_income_at(applicant_id: str, amount: float) -> dict[str, object]:
    applicant = _applicant(applicant_id)
    return debt_to_income(amount, _number(applicant, "monthly_debt"), _number(applicant, "verified_income"))


def _applicant(applicant_id: str) -> dict[str, str]:
    path = Path(os.environ.get("LOAN_APPLICANTS") or Path(__file__).with_name("applicants.csv"))
    status = path.stat()
    applicant = _read_applicants(path, (status.st_mtime_ns, status.st_size)).get(applicant_id.casefold())
    if applicant is None:
        raise LookupError(f"The credit bureau has no applicant '{applicant_id}'.")
    return applicant


@lru_cache(maxsize=1)
def _read_applicants(path: Path, version: tuple[int, int]) -> dict[str, dict[str, str]]:
    """`version` is there for the cache: a changed file is read again."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [[cell.strip() for cell in row] for row in csv.reader(file) if "".join(row).strip()]
    header = [name.lower().replace(" ", "_") for name in rows[0]] if rows else []
    if missing := [name for name in COLUMNS if name not in header]:
        raise ValueError(f"{path.name} needs these comma-separated columns: {', '.join(missing)}.")
    applicants: dict[str, dict[str, str]] = {}
    for row in rows[1:]:
        if len(row) != len(header):
            raise ValueError(f"A row of {path.name} has {len(row)} cells, and its header has {len(header)}.")
        applicant = dict(zip(header, row, strict=True))
        if applicants.setdefault(applicant["applicant_id"].casefold(), applicant) != applicant:
            raise ValueError(f"{path.name} has two different rows for '{applicant['applicant_id']}'.")
    return applicants


def _number(applicant: dict[str, str], column: str) -> float | None:
    text = applicant[column]
    if text and not re.fullmatch(r"\d+(\.\d\d?)?", text):
        raise ValueError(f"The applicant's {column} is '{text}', not a plain number such as 1250.50.")
    return float(text) if text else None
