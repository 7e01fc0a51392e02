"""The hazards that take real processes: several of them, and their deaths."""

import asyncio

import pytest

from demo import services
from tests.claudesim import hang
from tests.drill.processes import kill, serve
from tests.stack.test_agent import recommend
from tests.world import until

pytestmark = pytest.mark.long

WITH_A_SHORT_DRAIN = """
from activities import worker
from bot.cli.app import main
worker.DRAIN_TIME /= 100
main()
"""


async def test_two_clicks_that_reach_two_bots_count_once(world):
    await world.start()
    await serve(world, "bot")
    sockets = world.sim._world.delivery.sockets
    await until(lambda: len(sockets) == 2)
    case = await world.in_review()
    card = await case.card()
    await world.quiet()

    # Slack's sockets take turns, so each process gets one.
    await asyncio.gather(*(world.click(user, card, "Approve") for user in ("UREVIEWER1", "UREVIEWER2")))

    assert sorted(outcome for _, outcome in await case.outcomes(2)) == ["accepted", "already_decided"]
    await case.card(showing="verified")
    assert (world.shop.posts, len(await case.cards())) == (1, 1)


async def test_a_click_counts_when_its_process_dies_right_after_the_ack(world):
    await world.configure()
    process = await serve(world, api=True)
    await until(lambda: world.sim.connected)
    case = await world.in_review()
    # The decision can't be judged before the kill, because that needs this answer.
    await world.slack.fault("users.info", mode="delay", seconds=30)

    await case.approve()
    await kill(process)

    assert await world.rows("select from commands where kind = 'approve' and outcome is null")
    await world.slack.fault("users.info", times=0)
    await world.start()
    await case.reaches(status="approved")
    assert (await case.outcomes(1), world.shop.posts) == ([("UREVIEWER1", "accepted")], 1)


async def test_buttons_work_after_everything_restarts(world):
    postgres = await world.stack.enter_async_context(services.postgres(world.folder))
    async with services.temporal(world.folder) as temporal:
        world.env |= {"DATABASE_URL": postgres.url, "TEMPORAL_ADDRESS": temporal.address}
        await world.start()
        case = await world.in_review()
        card = await case.card()
        await world.stop()
        temporal.child.process.kill()
    await postgres.stop()
    await postgres.start()

    async with services.temporal(world.folder) as temporal:
        world.env["TEMPORAL_ADDRESS"] = temporal.address
        await world.start()
        await world.click("UREVIEWER1", card, "Approve")

        assert (await case.card(showing="verified"))["ts"] == card["ts"]
        await world.stop()


async def test_sigterm_in_a_model_call_is_not_a_cancellation(world):
    claude = await world.use_claude()
    claude.script = [hang(60), recommend()]
    await world.start(only="bot")
    worker = await serve(world, "worker", python=["-c", WITH_A_SHORT_DRAIN])
    case = await world.file()
    await until(lambda: claude.requests)

    worker.process.terminate()

    assert await worker.exited() == 0
    assert (await case.read())["status"] == "gathering"
    await world.restart()
    await case.card(showing="Claude recommends: approve")
    assert await world.rows("select from events where kind in ('attempt_failed', 'case_concluded')") == []


async def test_a_case_finishes_after_postgres_was_stopped_and_would_wait_for_ever(world):
    world.expects_errors = True
    postgres = await world.stack.enter_async_context(services.postgres(world.folder))
    world.database_url = world.env["DATABASE_URL"] = postgres.url
    await world.start()
    world.stack.push_async_callback(world.stop)
    case = await world.in_review()
    workflow = await case.workflow()
    await world.slack.fault("users.info", mode="delay", seconds=1)

    await case.approve()
    await postgres.stop()

    async def retried():
        events = (await workflow.fetch_history()).events
        steps = (event.activity_task_scheduled_event_attributes for event in events)
        return next((step for step in steps if step.activity_type.name == "advance"), None)

    # Neither attempts nor time are limited, so the length of the outage makes no difference.
    step = await until(retried)
    assert (step.retry_policy.maximum_attempts, step.schedule_to_close_timeout.seconds) == (0, 0)
    await until(lambda: sum("step failed" in error for error in world.errors) >= 2)
    assert world.shop.posts == 0
    await postgres.start()

    await case.card(showing="verified")
    assert (await case.outcomes(1), world.shop.posts) == ([("UREVIEWER1", "accepted")], 1)
