"""Does what requesters and reviewers do, in the same way for both designs."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from benchmarks.figures import Failed
from benchmarks.loans import REVIEW_CHANNEL, Loan
from benchmarks.rig import Rig
from benchmarks.slack import Sight

T = TypeVar("T")
REVIEWER = "UREVIEWER1"
EVERY_NTH_THROUGH_SLACK = 5


@dataclass(frozen=True)
class Review:
    loan: Loan
    filed_at: float
    card: Sight


@dataclass(frozen=True)
class Click:
    at: float
    acknowledged: bool
    seconds: float


class Driver:
    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        # A person has one form open at a time.
        self._forms: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def file(self, loan: Loan, through_slack: bool = False) -> float:
        """Gives the moment at which the request was sent."""
        if through_slack:
            return await self._submit_form(loan)
        body = {
            "playbook": "loan",
            "key": loan.applicant_id,
            "requester": loan.requester,
            "input": loan.input,
        }
        sent_at = time.perf_counter()
        async with self.rig.http.post("/v1/cases", json=body) as response:
            await response.read()
        return sent_at

    async def _submit_form(self, loan: Loan) -> float:
        control, values = self.rig.slack.control, {f"request.{name}": v for name, v in loan.input.items()}
        async with self._forms[loan.requester]:
            await control.command(loan.requester, "UBOT", "/signoff new loan")
            sent_at = time.perf_counter()
            result = await control.submit(loan.requester, values)
        if result["error"] or result["errors"]:
            raise Failed(f"The form was not taken: {result['error'] or result['errors']}")
        return sent_at

    async def to_review(self, through_slack: bool = False, requester: str | None = None) -> Review:
        loan = next(self.rig.loans)
        loan = replace(loan, requester=requester or loan.requester)
        filed_at = await self.file(loan, through_slack)
        return Review(loan, filed_at, await self.rig.slack.sight("card", loan.applicant_id))

    async def by_policy(self, requester: str, key: str, input: Mapping[str, object]) -> None:
        """Returns when the requester has been told that policy approved it."""
        body = {"playbook": self.rig.playbook.name, "key": key, "requester": requester, "input": input}
        async with self.rig.http.post("/v1/cases", json=body) as response:
            number = (await response.json())["id"]
        await self.rig.slack.sight("told", number)

    async def click(self, card: Sight, user: str = REVIEWER) -> Click:
        """On Approve, as the card was first posted."""
        at = time.perf_counter()
        result = await self.rig.slack.control.click(
            user, REVIEW_CHANNEL, card.shown["ts"], "Approve", version=0
        )
        return Click(at, result["acked"], time.perf_counter() - at)

    async def approve(self, review: Review) -> Click:
        """Returns when the card says that the loan is verified."""
        click = await self.click(review.card)
        await self.rig.slack.sight("verified", review.loan.applicant_id)
        return click

    async def whole_case(self, index: int) -> Click:
        return await self.approve(await self.to_review(is_through_slack(index)))


def is_through_slack(index: int) -> bool:
    return index % EVERY_NTH_THROUGH_SLACK == 1


async def repeat(job: Callable[[int], Awaitable[T]], count: int, at_once: int) -> list[T]:
    """Starts the next job whenever one ends."""
    indexes, results = iter(range(count)), []

    async def work() -> None:
        for index in indexes:
            results.append(await job(index))

    async with asyncio.TaskGroup() as group:
        for _ in range(at_once):
            group.create_task(work())
    return results
