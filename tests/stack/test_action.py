"""What was approved is done once, and the case says truly what is known of it."""

import asyncio
from datetime import timedelta

import pytest

from activities import act
from bot.slack.views.answers import FORBIDDEN
from tests.world import buttons, until, words

A_MINUTE = timedelta(minutes=1)


async def approved(world, *faults, deduplicates=True, looks_up=True, **input):
    """A case whose action has been sent once."""
    action = world.playbook["action"]
    if not deduplicates:
        del action["run"]["idempotency_header"]
    if not looks_up:
        del action["look_up"], action["delivered_when"]
    world.shop.faults = list(faults)
    await world.start()
    case = await world.in_review(order_id="A1", **input)
    await case.approve()
    await until(lambda: world.shop.posts)
    return case


async def confirm(world, case, label):
    incident = await world.told("UADMIN", "🚨", case.number)
    await world.click("UADMIN", incident, label)
    assert await world.fill("UADMIN", {"Reason": "I looked"}) == {}


async def effects(world):
    rows = await world.rows("select data from events where kind = 'effect' order by id")
    return [row["data"]["effect"] for row in rows]


async def test_a_lost_reply_is_looked_up_and_not_sent_again(world):
    case = await approved(world, "drop_after")

    await case.reaches(status="approved", health="healthy")

    assert world.shop.requests == ["POST", "GET"]
    assert await effects(world) == ["attempted", "verified"]


async def test_a_destination_that_deduplicates_is_asked_and_then_sent_the_action_again(world):
    case = await approved(world, "drop_before", 503)

    await case.skip(A_MINUTE)

    await case.reaches(status="approved", health="healthy")
    assert world.shop.requests == ["POST", "GET", "GET"] * 2 + ["POST", "GET"]
    assert len(world.shop.refunds) == 1


async def test_no_attempt_starts_without_time_left_to_check_it(world):
    case = await approved(world, *[503] * 100)

    await case.skip(timedelta(hours=1))

    await case.reaches(status="acting", health="uncertain")
    sends = await world.rows(
        "select max(at) - min(at) as span from events "
        "where kind = 'action_resent' or data ->> 'effect' = 'attempted'"
    )
    assert timedelta(minutes=5) < sends[0]["span"] <= timedelta(minutes=15) - timedelta(seconds=62)


async def test_otherwise_an_admin_is_asked_and_can_vouch_for_it(world):
    case = await approved(world, "drop_after", deduplicates=False, looks_up=False)

    await case.reaches(status="acting", health="uncertain")
    incident = await world.told("UADMIN", f"{case.number} is uncertain")
    assert buttons(incident) == ["It happened", "It did not"]
    await world.click("UREVIEWER1", incident, "It happened")
    await world.told("UREVIEWER1", FORBIDDEN)
    await confirm(world, case, "It happened")

    view = await case.reaches(status="approved", health="unverified")
    assert view["action"]["vouched_by"] == "UADMIN"
    await world.told("UREQUESTER", "<@UADMIN> vouches that it happened")
    assert buttons(await world.told("UADMIN", "No longer so")) == []
    assert await effects(world) == ["attempted", "unknown", "vouched"]
    assert world.shop.posts == 1


async def test_an_action_that_lands_late_settles_the_doubt(world):
    case = await approved(world, "late", deduplicates=False)
    await case.skip(A_MINUTE)
    await case.reaches(health="uncertain")

    world.shop.land_late()
    await case.skip(timedelta(hours=1))

    await case.reaches(status="approved", health="healthy")
    assert (world.shop.posts, len(world.shop.refunds)) == (1, 1)


async def test_an_action_that_lands_after_it_was_written_off_is_not_doubled(world):
    del world.playbook["action"]["with"]["expected_revision"]
    case = await approved(world, "late", deduplicates=False)
    await case.skip(A_MINUTE)
    await confirm(world, case, "It did not")
    await world.told("UADMIN", f"{case.number} has failed")
    await confirm(world, case, "Reopen")
    await case.card(2)

    world.shop.land_late()
    await case.approve(round=2)

    await case.reaches(status="approved", health="healthy")
    assert (world.shop.posts, len(world.shop.refunds)) == (1, 1)


async def test_a_conflict_opens_a_new_round_on_fresh_evidence(world):
    await world.start()
    case = await world.in_review(order_id="A1")
    world.shop.orders["A1"]["revision"] = 7

    await case.approve()
    await case.card(2, showing="Order, revision: 1 → 7")
    assert world.shop.refunds == []
    await case.approve(round=2)

    await case.reaches(status="approved", health="healthy")


async def test_a_conflict_that_our_own_attempt_caused_opens_no_round(world):
    case = await approved(world, "late", 409)
    await until(lambda: world.shop.posts == 2)

    world.shop.land_late()
    await case.skip(A_MINUTE)

    await case.reaches(status="approved", round=1, health="healthy")


async def test_without_a_delivery_check_the_case_says_unverified(world):
    case = await approved(world, looks_up=False)

    await case.reaches(status="approved", health="unverified")
    await case.card(showing="unverified")
    await world.told("UREQUESTER", "unverified")


@pytest.mark.parametrize("fault", [422, "lie"])
async def test_a_failed_action_is_told_to_all_and_can_be_reopened(world, fault):
    case = await approved(world, fault)
    if fault == "lie":
        await case.skip(timedelta(minutes=16))
        await confirm(world, case, "It did not")

    await case.reaches(status="failed", health="failed")
    await world.told("UADMIN", f"{case.number} has failed")
    for person in ("UREQUESTER", "UREVIEWER1"):
        await world.told(person, f"{case.number} was approved, but its action failed")
    assert await world.seen_by("UREQUESTER", "The shop says no") == []
    await confirm(world, case, "Reopen")
    await case.approve(round=2)

    await case.reaches(status="approved", health="healthy")
    assert len(world.shop.refunds) == 1
    agreed = "select total from daily_stats where measure = 'agreed_with_rules'"
    assert await until(lambda: world.rows(agreed)) == [{"total": 2}]


async def test_a_failed_case_that_nobody_reopens_closes_as_failed(world):
    case = await approved(world, 422)

    await case.skip(timedelta(days=8))

    assert (await case.reaches(status="failed"))["closed_at"]


async def test_withdrawing_after_the_action_has_started_tells_the_truth(world):
    world.shop.may_answer_posts.clear()
    case = await approved(world)

    await world.click("UREQUESTER", await case.receipt(), "Withdraw")
    await world.told("UREQUESTER", "too late", "has been acted on")
    world.shop.may_answer_posts.set()

    await case.reaches(status="approved", health="healthy")


async def test_an_approver_who_lost_access_sends_the_case_back_to_review(world):
    await world.start()
    case = await world.in_review(amount=600)
    await case.approve("UREVIEWER1")
    await case.outcomes(1)

    await world.slack.user("UREVIEWER1", deleted=True)
    await case.approve("USENIOR")

    assert "an approver lost access" in words(await case.card(2))
    assert world.shop.posts == 0


async def test_arguments_that_differ_from_the_approved_ones_never_run(world):
    await world.start()
    case = await world.in_review(amount=600)
    await case.approve("UREVIEWER1")
    await case.outcomes(1)

    await world.rows(
        "update rounds set proposal = jsonb_set(proposal::jsonb, '{action,arguments,amount}', '9999')"
    )
    await case.approve("USENIOR")

    await case.card(2, showing="no longer matched")
    assert world.shop.posts == 0


async def test_a_pause_holds_the_action_until_it_ends(world):
    await world.start()
    case = await world.in_review()
    await world.rows("update playbook_states set paused = true")

    await case.approve()
    await case.card(showing="when an admin resumes")
    assert world.shop.posts == 0
    await world.rows("update playbook_states set paused = false")

    await case.reaches(status="approved", health="healthy")


@pytest.mark.long
async def test_a_worker_killed_during_the_action_leaves_one_effect(world):
    del world.playbook["action"]["run"]["idempotency_header"], world.playbook["action"]["run"]["timeout"]
    await world.start(only="bot")
    worker = await world.spawn("serve", "--only", "worker")
    case = await world.in_review()
    world.shop.may_answer_posts.clear()
    await case.approve()
    await until(lambda: world.shop.posts)

    world.shop.may_answer_posts.set()
    worker.kill()
    await asyncio.gather(worker.wait(), world.spawn("serve", "--only", "worker"))

    await case.reaches(status="approved", health="healthy")
    assert (world.shop.posts, len(world.shop.refunds)) == (1, 1)


async def test_no_second_action_is_sent_while_the_first_cannot_be_looked_up(world, monkeypatch):
    monkeypatch.setattr(act, "LOOK_AGAIN_SECONDS", 0.1)
    del world.playbook["action"]["with"]["expected_revision"]
    case = await approved(world, "late", deduplicates=False)
    await case.skip(A_MINUTE)
    await confirm(world, case, "It did not")
    await world.told("UADMIN", f"{case.number} has failed")
    await confirm(world, case, "Reopen")
    await case.card(2)
    world.shop.land_late()

    world.shop.look_up_faults = [503, 503]
    await case.approve(round=2)

    await case.reaches(status="approved", health="healthy")
    assert (world.shop.posts, world.shop.look_up_faults) == (1, [])


async def test_a_rejected_resend_does_not_write_off_the_first_send(world):
    case = await approved(world, "late", 409)

    await case.skip(A_MINUTE)

    await case.reaches(status="acting", round=1, health="uncertain")
