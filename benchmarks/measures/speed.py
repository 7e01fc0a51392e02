"""Signoff beside the baseline and the floor: throughput, latency, and what one loan costs."""

import asyncio
import statistics
import time
from collections import Counter
from collections.abc import Awaitable, Callable

from temporalio.api.enums.v1 import EventType
from temporalio.api.workflowservice.v1 import GetSystemInfoRequest
from temporalio.client import Client

from benchmarks.driver import Driver, is_through_slack, repeat
from benchmarks.figures import Failed, Json, Result, milliseconds
from benchmarks.loans import REQUESTERS
from benchmarks.rig import TEMPORAL_TUNING, Design, Rig, Servers, servers
from benchmarks.sizes import Sizes
from workflows.messages import workflow_id

# Lets the previous sample's workflow task end.
PAUSE_SECONDS = 0.05


async def measure(sizes: Sizes) -> Result:
    async with servers() as on:
        temporal = await Client.connect(on.temporal.address)
        # Signoff runs last, so that a server that slows as it fills can't favour it.
        floor = await _floor(on, sizes)
        baseline = await _design(on, temporal, "baseline", sizes.baseline_cases, sizes)
        signoff = await _design(on, temporal, "signoff", sizes.signoff_cases, sizes)
        about = await temporal.workflow_service.get_system_info(GetSystemInfoRequest())

    def ratio(part: str, figure: str) -> float:
        return float(signoff[part][figure] / baseline[part][figure])

    headline = {
        "throughput_ratio": ratio("throughput", "cases_per_second"),
        "request_to_card_ratio": 1 / ratio("request_to_card_ms", "median"),
        "click_to_card_ratio": 1 / ratio("click_to_card_ms", "median"),
        "click_to_card_p99_ms": signoff["click_to_card_ms"]["p99"],
        "input_token_share": ratio("one_loan", "input_tokens"),
        **{name: signoff["one_loan"][name] for name in ("history_events", "model_calls", "slack_calls")},
    }
    server = {"version": about.server_version, "tuning": TEMPORAL_TUNING}
    return Result(headline, {"signoff": signoff, "baseline": baseline, "floor": floor, "temporal": server})


async def _design(on: Servers, temporal: Client, design: Design, cases: int, sizes: Sizes) -> Json:
    total = sizes.warm_up + cases + sizes.latency_samples + sizes.cost_samples + 1
    async with Rig(on, design, total) as rig, rig.serving():
        driver = Driver(rig)
        await repeat(driver.whole_case, sizes.warm_up, sizes.concurrency)
        await rig.settle()
        figures = {
            **await _latency(driver, sizes.latency_samples),
            "one_loan": await _usual_cost(driver, temporal, sizes.cost_samples),
            "one_loan_through_slack": await _cost(driver, temporal, through_slack=True),
            "throughput": await throughput(rig, driver.whole_case, cases, sizes.concurrency),
        }
        if (booked := await rig.value("select count(*) from ledger.loans")) != total:
            raise Failed(f"The ledger has {booked} loans of {design}, not {total}.")
        return figures


async def _floor(on: Servers, sizes: Sizes) -> Json:
    async with Rig(on, "baseline", 1) as rig, rig.serving():

        async def start_signal_finish(_: int) -> None:
            async with rig.http.post("/floor") as response:
                await response.read()

        await repeat(start_signal_finish, sizes.warm_up, sizes.concurrency)
        return await throughput(rig, start_signal_finish, sizes.floor_cases, sizes.concurrency)


async def throughput(rig: Rig, case: Callable[[int], Awaitable[object]], count: int, at_once: int) -> Json:
    before, started = rig.cpu_seconds(), time.perf_counter()
    await repeat(case, count, at_once)
    await rig.settle()
    seconds = time.perf_counter() - started
    return {
        "cases": count,
        "at_once": at_once,
        "seconds": seconds,
        "cases_per_second": count / seconds,
        "cpu_seconds_per_case": {
            name: (now - before[name]) / count for name, now in rig.cpu_seconds().items()
        },
    }


async def _latency(driver: Driver, samples: int) -> Json:
    """One step at a time, with nothing else going on."""
    to_card, to_update, to_verified, to_ack = [], [], [], []
    for index in range(samples):
        review = await driver.to_review(is_through_slack(index))
        to_card.append(review.card.at - review.filed_at)
        await _rest(driver.rig)
        click, applicant = await driver.approve(review), review.loan.applicant_id
        to_ack.append(click.seconds)
        to_update.append((await driver.rig.slack.sight("approved", applicant)).at - click.at)
        to_verified.append((await driver.rig.slack.sight("verified", applicant)).at - click.at)
        await _rest(driver.rig)
    return {
        "request_to_card_ms": milliseconds(to_card),
        "click_to_acknowledgement_ms": milliseconds(to_ack),
        "click_to_card_ms": milliseconds(to_update),
        "click_to_verified_ms": milliseconds(to_verified),
    }


async def _usual_cost(driver: Driver, temporal: Client, samples: int) -> Json:
    """Medians, because the first loan fills the cache of people, and now and then one renews it."""
    loans = [await _cost(driver, temporal, through_slack=False) for _ in range(samples)]
    counts = [name for name in loans[0] if name != "slack_methods"]
    usual = {name: statistics.median_high(loan[name] for loan in loans) for name in counts}
    return next(loan for loan in loans if loan["slack_calls"] == usual["slack_calls"]) | usual


async def _cost(driver: Driver, temporal: Client, through_slack: bool) -> Json:
    rig, model = driver.rig, driver.rig.model
    calls, tokens, slack_calls = model.calls, model.input_tokens, Counter(rig.slack.calls)
    review = await driver.to_review(through_slack, REQUESTERS[0])
    await _rest(rig)
    await driver.approve(review)
    case_id = await rig.value("select id from cases where number = %s", review.card.number)
    handle = temporal.get_workflow_handle(workflow_id(case_id))
    await asyncio.wait_for(handle.result(), 60)
    await _rest(rig)
    events, methods = (await handle.fetch_history()).events, rig.slack.calls - slack_calls
    return {
        "history_events": len(events),
        "activities": sum(one.event_type == EventType.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED for one in events),
        "model_calls": model.calls - calls,
        "input_tokens": model.input_tokens - tokens,
        "slack_calls": methods.total(),
        "slack_methods": dict(methods),
    }


async def _rest(rig: Rig) -> None:
    await rig.settle()
    await asyncio.sleep(PAUSE_SECONDS)
