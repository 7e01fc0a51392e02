"""Whose clock counts, and what may not reset or hold up a case's timers."""

from tests.drill.processes import serve
from tests.stack.admin_support import change
from tests.world import until

HOUR = 3600
TEN_MINUTES_FAST = """
import runpy, time, time_machine
time_machine.travel(time.time() + 600).start()
runpy.run_module("bot", run_name="__main__")
"""


async def test_a_process_whose_clock_is_fast_does_not_keep_a_removed_reviewer(world):
    await world.start(only="bot")
    await serve(world, "worker", python=("-c", TEN_MINUTES_FAST))
    first, second = await world.in_review(), await world.in_review()
    await first.approve()
    await first.reaches(status="approved")

    await world.slack.group(handle="agents", users=["UREVIEWER2"])
    await second.approve()

    assert await second.outcomes(1) == [("UREVIEWER1", "not_reviewer")]


async def test_evidence_that_keeps_changing_does_not_put_off_escalation_or_expiry(world):
    world.playbook["evidence"]["order"]["max_age"] = "10h"
    world.playbook["review"]["escalate"] = {"after": "25h", "to": ["@finance"]}
    await world.start()
    case = await world.in_review()

    for round in (2, 3, 4, 5):
        world.shop.orders[case.input["order_id"]]["revision"] = round
        await case.skip(10 * HOUR + 60)
        await case.card(round)
        escalated = await world.rows("select from events where data ->> 'because' = 'escalated'")
        assert bool(escalated) == (round > 3)
    await case.skip(8 * HOUR)

    await case.reaches(status="expired")


async def test_a_programs_facts_do_not_put_off_the_expiry_and_the_requesters_do(world):
    await world.start()
    by_program, by_requester = await world.in_review(), await world.in_review()
    for case in (by_program, by_requester):
        await case.skip(47 * HOUR)
    await by_program.add_facts(note="More.")
    await world.click("UREQUESTER", await by_requester.receipt(), "Add information")
    await world.fill("UREQUESTER", {"message": "More."})

    for case in (by_program, by_requester):
        await case.card(2)
        await case.skip(2 * HOUR)

    await by_program.reaches(status="expired")
    assert (await by_requester.read())["status"] == "awaiting_review"


async def test_a_refresh_that_keeps_failing_does_not_block_a_cancel(world):
    world.playbook["evidence"]["order"]["max_age"] = "10h"
    await world.start()
    case = await world.in_review()
    world.shop.read_faults = [503] * 100
    await world.rows("update rounds set evidence_expires_at = now(); update evidence set expires_at = now()")
    await case.approve()
    await until(lambda: len(world.shop.read_faults) < 100, "the refresh")

    await change(world, "cancel REFUND-1")

    await case.reaches(status="cancelled", round=1)
    assert await case.outcomes(1) == [("UREVIEWER1", "closed")]
