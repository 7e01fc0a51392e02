"""An outage pauses a case. It loses nothing, and spends none of its attempts."""

from contextlib import asynccontextmanager

import pytest
from psycopg.conninfo import conninfo_to_dict

from tests.conftest import run_sql
from tests.world import until

pytestmark = pytest.mark.long


@asynccontextmanager
async def database_down(world, postgres):
    world.expects_errors = True
    name = conninfo_to_dict(world.database_url)["dbname"]
    await run_sql(postgres.url, f"alter database {name} allow_connections false")
    await run_sql(
        postgres.url, f"select pg_terminate_backend(pid) from pg_stat_activity where datname = '{name}'"
    )
    yield
    await run_sql(postgres.url, f"alter database {name} allow_connections true")


async def test_a_click_that_cannot_be_stored_is_told_so_and_works_afterwards(world, postgres):
    await world.start()
    case = await world.in_review()
    card = await case.card()
    await world.quiet()

    async with database_down(world, postgres):
        await world.slack.click("UREVIEWER1", card["channel"], card["ts"], "Approve")
        await world.told("UREVIEWER1", "nothing was recorded")
        assert (await world.api("GET", f"/v1/cases/{case.number}"))[0] == 503

    await until(lambda: ready(world))
    assert (await case.read())["decisions"] == []
    await case.approve()
    await case.card(showing="verified")


async def test_a_case_finishes_after_postgres_was_lost_during_its_action(world, postgres):
    del world.playbook["action"]["run"]["idempotency_header"]
    world.shop.may_answer_posts.clear()
    await world.start()
    case = await world.in_review()
    await case.approve()
    await until(lambda: world.shop.posts)

    async with database_down(world, postgres):
        world.shop.may_answer_posts.set()
        await until(lambda: any("step failed" in error for error in world.errors))

    await case.card(showing="verified")
    assert world.shop.posts == 1


async def test_a_click_made_with_no_worker_is_kept_and_its_sender_reassured(world):
    await world.start()
    case = await world.in_review()
    await world.restart(only="bot")

    await case.approve()
    await world.rows(
        "update commands set received_at = received_at - interval '1 minute', deliver_at = now()"
    )
    await case.answered("UREVIEWER1", "approve", "waiting")
    await world.restart()

    await case.reaches(status="approved")


async def ready(world):
    async with world.http.get("/readyz") as response:
        return response.ok
