"""Each person approves once in a round, so some must be kept for the place that only they can fill."""

from tests.stack.admin_support import change, said
from tests.stack.test_away import hand_over


async def test_a_senior_who_stands_in_for_a_junior_is_kept_for_their_own_stage(world):
    await world.start()
    await hand_over(world, "UREVIEWER1", "USENIOR")
    small, large = await world.in_review(amount=100), await world.in_review(amount=700)

    await small.approve("USENIOR")
    await large.approve("USENIOR")

    await small.reaches(status="approved")
    await large.answered("USENIOR", "approve", "needed_later")
    await large.approve("UREVIEWER2")
    await large.card(showing="Approved by")
    await large.approve("USENIOR")
    await large.reaches(status="approved")


async def test_one_of_two_seniors_may_stand_in(world):
    await world.start()
    await world.slack.group(handle="finance", users=["USENIOR", "UADMIN"])
    await hand_over(world, "UREVIEWER1", "USENIOR")
    case = await world.in_review(amount=700)

    await case.approve("USENIOR")

    assert await case.outcomes(1) == [("USENIOR", "accepted")]


async def test_admins_are_told_when_the_only_stand_in_is_needed_later(world):
    await world.start()
    await world.slack.group(handle="agents", users=["UREVIEWER1"])
    await hand_over(world, "UREVIEWER1", "USENIOR")
    case = await world.in_review(amount=700)

    await case.reaches(health="stuck")

    await change(world, "reassign REFUND-1 UREVIEWER2")
    await case.reaches(health="waiting")


async def test_a_reassignment_that_leaves_a_dead_end_is_refused(world):
    await world.start()
    case = await world.in_review(amount=700)
    await hand_over(world, "UBYSTANDER", "USENIOR")

    for whom in ("USENIOR", "UBYSTANDER"):
        assert "too few people" in await said(world, "UADMIN", f"reassign REFUND-1 {whom}")
    await change(world, "reassign REFUND-1 USENIOR UREVIEWER2")
    await case.answered("UADMIN", "reassign", "accepted")


async def test_an_override_fills_the_stage_that_nobody_else_can(world):
    await world.start()
    await world.slack.group(handle="agents", users=["UREVIEWER1", "USENIOR"])
    case = await world.in_review(amount=2000)

    await case.click("USENIOR", "Approve", values={"reason": "Goodwill"})
    await case.card(showing="Goodwill")
    await case.approve("UREVIEWER1")

    await case.reaches(status="approved")
