"""A burst of requests against Slack's rate limits, with people clicking meanwhile."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass

from benchmarks.driver import REVIEWER, Click, Driver, repeat
from benchmarks.figures import Failed, Result, milliseconds
from benchmarks.loans import Loan
from benchmarks.rig import ADMIN, Rig, servers
from benchmarks.sizes import Sizes
from benchmarks.slack import PATIENCE_SECONDS
from demo.slacksim.limits import POST_BURST, POSTS_PER_SECOND

CLICK_EVERY_SECONDS = 2

# Is in the review channel, but may not approve loans.
NOT_A_REVIEWER = ADMIN
# With fewer cards waiting, an answer has nothing to be ahead of.
LEAST_BACKLOG = 3


@dataclass(frozen=True)
class Answered:
    click: Click
    seconds: float
    cards_waiting: int
    cards_posted_meanwhile: int


async def measure(sizes: Sizes) -> Result:
    async with servers() as on, Rig(on, "signoff", sizes.burst) as rig, rig.serving():
        driver, loans, slack = Driver(rig), list(rig.loans), rig.slack
        slack.enforce_rate_limits()
        calls_before = Counter(slack.calls)
        patience = PATIENCE_SECONDS + 2 * sizes.burst / POSTS_PER_SECOND
        async with asyncio.timeout(patience), asyncio.TaskGroup() as group:
            group.create_task(repeat(lambda index: driver.file(loans[index]), len(loans), sizes.concurrency))
            clicking = group.create_task(_click_meanwhile(driver, loans, patience))
            posted = [(await slack.sight("card", loan.applicant_id, patience)).at for loan in loans]
        calls, answers = slack.calls - calls_before, clicking.result()

    if not answers:
        raise Failed("The burst was over before anyone could click.")
    seconds, least_seconds = max(posted) - min(posted), (len(loans) - POST_BURST) / POSTS_PER_SECOND
    headline = {
        "burst_share_of_allowed_rate": least_seconds / seconds,
        "burst_share_refused": slack.refused.total() / calls.total(),
        "burst_share_acknowledged": sum(one.click.acknowledged for one in answers) / len(answers),
        "burst_share_answered_ahead": sum(map(_is_ahead, answers)) / len(answers),
    }
    details = {
        "requests": len(loans),
        "first_to_last_card_seconds": seconds,
        "least_seconds_allowed": least_seconds,
        "calls": dict(calls),
        "refused": dict(slack.refused),
        "click_to_acknowledgement_ms": milliseconds([one.click.seconds for one in answers]),
        "click_to_answer_ms": milliseconds([one.seconds for one in answers]),
        "most_cards_waiting_at_a_click": max(one.cards_waiting for one in answers),
        "most_cards_posted_before_an_answer": max(one.cards_posted_meanwhile for one in answers),
    }
    return Result(headline, details)


def _is_ahead(answer: Answered) -> bool:
    """At the back of the queue, it would have come after every card that was waiting."""
    return answer.cards_posted_meanwhile < answer.cards_waiting


async def _click_meanwhile(driver: Driver, loans: list[Loan], patience: float) -> list[Answered]:
    """By turns an approval, which its card answers, and a click that is refused in private."""
    slack, answers = driver.rig.slack, []
    for index, loan in enumerate(loans):
        card = await slack.sight("card", loan.applicant_id, patience)
        posted = slack.cards_posted
        if len(loans) - posted < LEAST_BACKLOG:
            break
        if index % 2:
            slack.forget("private", NOT_A_REVIEWER)
            click = await driver.click(card, NOT_A_REVIEWER)
            answer = await slack.sight("private", NOT_A_REVIEWER, patience)
        else:
            click = await driver.click(card, REVIEWER)
            answer = await slack.sight("approved", loan.applicant_id, patience)
        answers.append(
            Answered(click, answer.at - click.at, len(loans) - posted, slack.cards_posted - posted)
        )
        await asyncio.sleep(max(0, click.at + CLICK_EVERY_SECONDS - time.perf_counter()))
    return answers
