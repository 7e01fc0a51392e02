"""A dialog or button acts only on the state that it showed."""

from datetime import timedelta

import pytest

from tests.stack.admin_support import change, form, slash
from tests.stack.test_away import hand_over
from tests.stack.test_home import home, press, showing
from tests.world import until, words

REASON = {"Reason": "For the test"}


@pytest.fixture(autouse=True)
def two_admins(world):
    world.env["SIGNOFF_ADMINS"] = "UADMIN,UBYSTANDER"


async def test_a_reassignment_does_not_reach_the_stage_after_the_one_it_named(world):
    await world.start()
    case = await world.in_review(amount=700)
    await slash(world, "UADMIN", "reassign REFUND-1 UREVIEWER2")
    assert "in round 1, at stage 1 of 2, waiting for @agents" in words(await form(world))
    await case.approve()
    await case.outcomes(1)

    assert await world.fill("UADMIN", REASON) == {}

    assert "has moved on" in words(await world.slack.view("UADMIN"))
    await world.told("UADMIN", "has moved on", "at stage 2 of 2, waiting for @finance")
    await case.approve("UREVIEWER2")
    assert (await case.outcomes(2))[1] == ("UREVIEWER2", "not_your_turn")
    assert world.shop.posts == 0


async def test_a_cancel_does_not_end_a_round_that_it_did_not_show(world):
    await world.start()
    case = await world.in_review()
    await slash(world, "UADMIN", "cancel REFUND-1")
    await form(world)
    await case.add_facts(input={"amount": 20})
    await case.card(2)

    await world.fill("UADMIN", REASON)

    await case.answered("UADMIN", "cancel", "moved_on")
    assert (await case.read())["status"] == "awaiting_review"


async def test_a_finding_counts_only_for_the_answer_that_the_admin_saw(world):
    del world.playbook["action"]["run"]["idempotency_header"]
    world.shop.faults = ["late"]
    await world.start()
    case = await world.in_review()
    await case.approve()
    await until(lambda: world.shop.posts)
    await case.skip(timedelta(minutes=1))
    await world.click("UADMIN", await world.told("UADMIN", "REFUND-1 is uncertain"), "It did not")
    await world.told("UREQUESTER", "REFUND-1 was approved", "nobody knows yet")
    assert "The look-up doesn't find it" in words(await form(world))

    world.shop.late[0]["amount"] = None
    world.shop.land_late()
    await case.skip(timedelta(minutes=1))
    await world.told("UADMIN", "REFUND-1 is uncertain", "shows it, but not as done")
    await world.fill("UADMIN", REASON)

    await case.answered("UADMIN", "resolve", "moved_on")
    assert '"amount":null' in (await change(world, "resolve REFUND-1 not-happened")).replace(" ", "")
    await case.reaches(status="failed")


async def test_a_resume_does_not_lift_a_later_pause(world):
    await world.start()
    await change(world, "pause refund", "Month end")
    await slash(world, "UBYSTANDER", "resume refund")
    assert "Month end" in words(await form(world, "UBYSTANDER"))
    await change(world, "resume refund")
    await change(world, "pause refund", "Fraud")

    assert "meanwhile" in (await world.fill("UBYSTANDER", REASON))["reason"]
    assert await world.rows("select from playbook_states where paused")


async def test_an_old_release_leaves_someone_elses_claim(world):
    await world.start()
    case = await world.in_review()
    await home(world, "UREVIEWER1")
    await press(world, "Open", "UREVIEWER1", surface="home")
    await press(world, "Claim", "UREVIEWER1")
    await showing(world.slack.view, "UREVIEWER1", "Release")
    await home(world, "UREVIEWER2")
    await press(world, "Take over", "UREVIEWER2", surface="home")
    await case.card(showing="<@UREVIEWER2> is on it")

    await press(world, "Release", "UREVIEWER1")

    await showing(world.slack.view, "UREVIEWER1", "Someone else has claimed", "Take over")
    assert await world.rows("select from rounds where claimed_by = 'UREVIEWER2'")


async def test_an_old_im_back_leaves_a_newer_handover(world):
    await world.start()
    await hand_over(world, "UREVIEWER1", "UBYSTANDER")
    old = await world.told("UREVIEWER1", "🌴 <@UBYSTANDER> stands in for you")
    await hand_over(world, "UREVIEWER1", "USENIOR")

    await world.click("UREVIEWER1", old, "I'm back")

    await world.told("UREVIEWER1", "has ended or been replaced")
    assert await world.rows("select stand_in from absences") == [{"stand_in": "USENIOR"}]
    await world.click(
        "UREVIEWER1", await world.told("UREVIEWER1", "🌴 <@USENIOR> stands in for you"), "I'm back"
    )
    assert await world.rows("select from absences") == []


async def test_a_note_is_not_taken_for_the_answer_to_a_question_that_its_form_did_not_show(world):
    await world.start()
    case = await world.in_review()
    await world.click("UREQUESTER", await case.receipt(), "Add information")
    await case.click("UREVIEWER1", "Request info", values={"Question": "Was it used?"})
    await case.reaches(status="awaiting_info")

    await world.fill("UREQUESTER", {"message": "Yes, it is urgent."})

    await case.answered("UREQUESTER", "facts", "question_changed")
    await world.told("UREQUESTER", "Yes, it is urgent.")
    assert (await case.read())["status"] == "awaiting_info"


async def test_an_approval_of_one_stage_is_not_counted_for_the_next(world):
    await world.start()
    await world.slack.group(handle="finance", users=["USENIOR", "UREVIEWER2"])
    case = await world.in_review(amount=700)
    card = await case.card()
    await case.approve()
    await case.outcomes(1)

    for user in ("UREVIEWER2", "USENIOR"):
        await world.click(user, card, "Approve", version=0)

    assert (await case.outcomes(3))[1:] == [("UREVIEWER2", "stage_passed"), ("USENIOR", "accepted")]
