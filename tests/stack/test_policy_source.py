"""Thresholds from a table that another system keeps."""

import json
import shutil

import pytest

from tests.shop import refund_playbook
from tests.stack.admin_support import said
from tests.world import until, words

pytestmark = pytest.mark.long

BREAK, MEND = "alter table limits rename to gone", "alter table gone rename to limits"


@pytest.fixture
async def sourced(world):
    await world.rows("create table limits as select 'north' as region, 30.0 as usual_days")
    world.env["LIMITS_URL"] = world.database_url
    world.playbook["connections"]["risk"] = {"url_env": "LIMITS_URL"}
    del world.playbook["thresholds"]["csv"]
    world.playbook["thresholds"] |= {"sql": "risk", "rows": "select * from limits", "poll_every": "1s"}
    return world


async def held(world, count):
    async def all_held():
        return len(await world.rows("select from cases where held")) == count

    await until(all_held, f"{count} held cases")


async def test_each_version_is_kept_and_named_and_no_command_sets_one(sourced):
    world = await sourced.start()
    case = await world.in_review()
    await case.card(showing="Policy version 1")

    await world.rows("update limits set usual_days = 3")

    assert "at most 3)" in words(await case.card(2, showing="Policy version 2"))
    versions = await world.rows("select thresholds from policies order by version")
    assert [row["thresholds"] for row in versions] == [{"north": {"usual_days": days}} for days in (30, 3)]
    assert "come from a database table" in await said(world, "UADMIN", "policy set refund usual_days=9")


async def test_an_unreadable_or_invalid_source_pauses_rounds_and_actions(sourced):
    world = await sourced.start()
    approved = await world.in_review()
    await world.rows(BREAK)
    await world.told("UADMIN", "Its cases are paused", "does not exist")

    await approved.approve()
    new = await world.file()
    await held(world, 2)
    await approved.card(showing="thresholds can be read again")
    assert "can't be read" in (await new.read())["health_evidence"]
    await world.rows(f"update gone set usual_days = null; {MEND}")
    await world.restart()
    last = await world.file()
    await held(world, 3)
    await world.quiet()
    assert (world.shop.posts, await new.cards(), await last.cards()) == (0, [], [])
    assert len(await world.seen_by("UADMIN", "Its cases are paused")) == 1

    await world.rows("update limits set usual_days = 30")
    await approved.reaches(status="approved")
    await new.card(showing="Policy version 1")


async def test_a_source_that_was_never_read_opens_no_round(sourced):
    await sourced.rows(BREAK)
    world = await sourced.start()
    case = await world.file()
    await held(world, 1)
    assert await world.rows("select from policies union all select from rounds") == []

    await world.rows(MEND)
    await case.card()


async def test_an_action_waits_when_the_last_confirmation_has_run_out(sourced):
    sourced.playbook["thresholds"]["poll_every"] = "30s"
    world = await sourced.start()
    case = await world.in_review()
    assert (
        await world.rows("select from playbook_states where confirmed_until > now() + interval '1 minute'")
        == []
    )
    await world.rows("update playbook_states set confirmed_until = now(); update limits set usual_days = 3")

    await case.approve()
    await held(world, 1)
    await world.restart()

    assert await case.ended_because() == "policy_changed"
    await case.card(2)
    assert world.shop.posts == 0


async def test_a_hanging_source_holds_up_no_other_playbook(sourced):
    other = shutil.copytree(sourced.refund_folder, sourced.folder / "other")
    (other / "playbook.yml").write_text(json.dumps(refund_playbook() | {"prefix": "OTHER"}))
    sourced.playbook_folders.append(other)
    world = await sourced.start()
    hanging = "select pid from pg_locks where relation = 'limits'::regclass and not granted"
    imported = "select from policies where playbook = 'other' and version = 2"

    async with await world.signoff.database.connect() as connection, connection.transaction():
        await connection.execute("lock table limits")
        polls = await until(lambda: world.rows(hanging), "a poll that hangs")
        (other / "draft").write_text("region,usual_days\nnorth,3\n")
        (other / "draft").replace(other / "thresholds.csv")

        await until(lambda: world.rows(imported), "the other playbook's new thresholds")
        assert await world.rows(hanging) == polls
