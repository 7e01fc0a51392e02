"""The loan playbook's tools. A CSV file of applicants stands in for a credit bureau.

The applicants in applicants.csv are invented. LOAN_APPLICANTS names another file with the same columns.
"""

import re

from .applicants import Applicant, find

APR = 0.115
MONTHS = 36


def credit_check(applicant_id: str) -> dict[str, object]:
    applicant = _applicant(applicant_id)
    return {
        "score": applicant.number("credit_score"),
        "trade_lines": applicant.number("trade_lines"),
        "flags": re.findall(r"[^\s,;|]+", applicant.cells["flags"]),
        "monthly_debt": applicant.number("monthly_debt"),
    }


def income_verification(applicant_id: str) -> dict[str, object]:
    applicant = _applicant(applicant_id)
    return {
        "stated_income": applicant.number("stated_income"),
        "verified_income": applicant.number("verified_income"),
        "employment": applicant.cells["employment"] or None,
        "verification": applicant.cells["verification"] or None,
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
    return debt_to_income(amount, applicant.number("monthly_debt"), applicant.number("verified_income"))


def _applicant(applicant_id: str) -> Applicant:
    applicant = find(applicant_id)
    if applicant is None:
        raise LookupError(f"The credit bureau has no applicant '{applicant_id}'.")
    return applicant
