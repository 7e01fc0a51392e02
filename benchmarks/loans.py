"""Invented loan applications, generated from a seed. One reviewer can approve each."""

import csv
import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
PLAYBOOK = ROOT / "playbooks/loan"
REVIEW_CHANNEL = "CLOANREVIEWS"
SEED = 1
PURPOSES = ("debt_consolidation", "home_improvement", "major_purchase", "medical", "other")
REQUESTERS = [f"UREQUESTER{number}" for number in range(20)]
_SPOTLESS = {
    "credit_score": 780,
    "trade_lines": 9,
    "flags": "",
    "monthly_debt": 300,
    "verification": "verified",
}


@dataclass(frozen=True)
class Loan:
    requester: str
    applicant_id: str
    amount: int
    purpose: str

    @property
    def input(self) -> dict[str, object]:
        return {"applicant_id": self.applicant_id, "amount": self.amount, "purpose": self.purpose}


def generate(count: int, applicants_file: Path, *, spotless: bool = False) -> list[Loan]:
    """None is declined or large enough for a second stage. Some are referred, unless `spotless`."""
    dice = random.Random(SEED)
    applicants, loans = [], []
    for number in range(count):
        id, income = f"a{number}", dice.randrange(40_000, 160_000, 500)
        applicants.append(
            {
                "applicant_id": id,
                "credit_score": dice.randint(640, 840),
                "trade_lines": dice.randint(1, 14),
                "flags": "late_payment" if dice.random() < 0.15 else "",
                "monthly_debt": round(income / 12 * dice.uniform(0.02, 0.35)),
                "stated_income": round(income * dice.uniform(1, 1.2)),
                "verified_income": income,
                "employment": dice.choice(("full_time", "full_time", "part_time", "self_employed")),
                "verification": "partial" if dice.random() < 0.1 else "verified",
            }
        )
        if spotless:
            applicants[-1] |= _SPOTLESS
        amount = dice.randrange(1000, income * 3 // 10, 50)
        loans.append(Loan(dice.choice(REQUESTERS), id, amount, dice.choice(PURPOSES)))
    write_csv(applicants_file, applicants)
    return loans


def write_csv(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    """Whoever reads the file sees all of it or none."""
    first, *others = rows
    draft = path.with_suffix(".draft")
    with draft.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(first))
        writer.writeheader()
        writer.writerows([first, *others])
    draft.replace(path)
