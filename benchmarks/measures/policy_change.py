"""A change of policy voids every open card, far faster than Slack lets them be redrawn."""

import asyncio
import csv
import time
from collections import Counter

from benchmarks.driver import Click, Driver, Review, repeat
from benchmarks.figures import Failed, Result, milliseconds
from benchmarks.loans import write_csv
from benchmarks.rig import Rig, servers
from benchmarks.sizes import Sizes
from benchmarks.slack import PATIENCE_SECONDS

CLICKS_IN_THE_FIRST_SECOND = 20
POLL_SECONDS = 0.25


async def measure(sizes: Sizes) -> Result:
    async with servers() as on, Rig(on, "signoff", sizes.voided_cards) as rig, rig.serving():
        driver = Driver(rig)
        reviews = await repeat(lambda _: driver.to_review(), sizes.voided_cards, sizes.concurrency)
        await rig.settle()
        rig.slack.enforce_rate_limits()
        updates_before = rig.slack.calls["chat.update"]
        # From the newest back, across the whole range: some are voided at once and some last.
        targets = reviews[:: -max(1, len(reviews) // CLICKS_IN_THE_FIRST_SECOND)][:CLICKS_IN_THE_FIRST_SECOND]

        await _raise_the_least_score(rig)
        changed_at = time.perf_counter()
        delays = (index / CLICKS_IN_THE_FIRST_SECOND for index in range(len(targets)))
        judged = await asyncio.gather(*map(_click_old_button, [driver] * len(targets), targets, delays))
        await rig.until_false(
            "select exists (select from rounds where number = 1 and state = 'open')",
            POLL_SECONDS,
            PATIENCE_SECONDS + len(reviews),
        )
        clicks, outcomes, waits = zip(*judged, strict=True)
        details = {
            "cards": len(reviews),
            "seconds_until_none_is_open": time.perf_counter() - changed_at,
            "voided": await rig.value("select count(*) from rounds where number = 1 and state = 'void'"),
            "redrawn_by_then": rig.slack.calls["chat.update"]
            - updates_before
            - rig.slack.refused["chat.update"],
            "last_click_seconds_after_change": max(click.at for click in clicks) - changed_at,
            "outcomes": dict(Counter(outcomes)),
            "click_to_acknowledgement_ms": milliseconds([click.seconds for click in clicks]),
            "click_to_judgement_ms": milliseconds(waits),
            "loans_booked": await rig.value("select count(*) from ledger.loans"),
        }
    return Result({"old_buttons_share_refused": 1 - outcomes.count("accepted") / len(outcomes)}, details)


async def _raise_the_least_score(rig: Rig) -> None:
    """Edits the thresholds file, and returns once Signoff has made it the policy."""
    version = int(await rig.value("select policy_version from playbook_states"))
    path = rig.playbook / "thresholds.csv"
    rows = csv.DictReader(path.read_text().splitlines())
    write_csv(path, [{**row, "min_score": int(row["min_score"]) + 5} for row in rows])
    await rig.until_false(f"select policy_version = {version} from playbook_states", pause=0.005)


async def _click_old_button(driver: Driver, review: Review, delay: float) -> tuple[Click, str, float]:
    """The click, "accepted" or the reason for its refusal, and how long that took to be known."""
    await asyncio.sleep(delay)
    click = await driver.click(review.card)
    while (waited := time.perf_counter() - click.at) < PATIENCE_SECONDS:
        async with driver.rig.http.get(f"/v1/cases/{review.card.number}") as response:
            for decision in (await response.json())["decisions"]:
                return click, "accepted" if decision["accepted"] else decision["reason"], waited
        await asyncio.sleep(POLL_SECONDS)
    raise Failed(f"The click on {review.card.number} was never judged.")
