"""Groups that are awaited at the same time."""

from datetime import timedelta

import pytest

from bot.services.reviewers import next_review
from tests.stack.admin_support import change, said
from tests.stack.test_away import hand_over
from tests.stack.test_home import home, waiting
from tests.world import words

FIN, FIN2, LAW, BOTH = "UREVIEWER1", "UREVIEWER2", "USENIOR", "UBYSTANDER"


async def start(world, finance=(FIN, FIN2, BOTH), legal=(LAW, BOTH), **review):
    groups = [{"reviewers": ["@finance"]}, {"reviewers": ["@legal"], "when": "${request.amount > 50}"}]
    world.playbook["review"] |= {"stages": [{"all_of": groups}], "override": []} | review
    await world.slack.group(handle="finance", users=list(finance))
    await world.slack.group(handle="legal", users=list(legal))
    await world.start()
    return await world.in_review()


async def test_two_from_one_group_dont_do_and_only_the_other_is_still_awaited(world):
    case = await start(world, legal=[LAW], remind_after="4h")
    assert [waiting(await home(world, person)) for person in (FIN2, LAW)] == [[case.number]] * 2

    await case.approve(FIN)
    await case.card(showing=f"Approved by <@{FIN}> for @finance\n*Waiting for* <!subteam")
    await case.approve(FIN2)
    assert await case.outcomes(2) == [(FIN, "accepted"), (FIN2, "group_complete")]
    assert [waiting(await home(world, person)) for person in (FIN2, LAW)] == [[], [case.number]]
    assert "It waits for @legal," in await said(world, "UREQUESTER", f"status {case.number}")
    await case.skip(timedelta(hours=5))
    await world.told(LAW, "review waits for you")
    assert await world.seen_by(FIN2, "review waits for you") == []

    await case.approve(LAW)
    await case.reaches(status="approved")
    small = await world.in_review(amount=10)
    await small.approve(FIN)
    await small.reaches(status="approved")


@pytest.mark.parametrize("then", [FIN, LAW])
async def test_someone_in_both_fills_whichever_place_is_left(world, then):
    case = await start(world)
    await case.forge(BOTH)
    await case.card(showing="can fill either place")
    await case.forge(BOTH)
    assert (await case.outcomes(2))[1] == (BOTH, "already_voted")
    await case.approve(then)
    await case.reaches(status="approved", health="healthy")
    [row] = await world.rows("select votes from rounds")
    assert {vote["entitled_by"] for vote in row["votes"]} == {"@finance", "@legal"}


async def test_the_only_one_who_can_fill_a_place_is_seated_there(world):
    case = await start(world, legal=[BOTH])
    await case.forge(BOTH)
    await case.card(showing=f"<@{BOTH}> for @legal")
    await case.reaches(health="waiting")


async def test_one_person_for_two_groups_is_stuck_until_a_group_is_reassigned(world):
    case = await start(world, finance=[FIN], legal=[FIN])
    await case.reaches(health="stuck")
    assert "several groups" in await said(world, "UADMIN", f"reassign {case.number} <@{LAW}>")
    assert "from @legal to" in await change(world, f"reassign {case.number} from @legal to <@{LAW}>")
    await case.reaches(health="waiting")
    await case.approve(LAW)
    await case.approve(FIN)
    await case.reaches(status="approved")


async def test_escalation_and_a_stand_in_each_fill_one_place(world):
    case = await start(world, finance=[FIN], legal=[LAW], escalate={"after": "1d", "to": [FIN2]})
    await case.skip(timedelta(hours=25))
    await world.told(FIN2, "has waited too long")
    await case.approve(FIN2)
    await case.outcomes(1)
    await case.reaches(status="awaiting_review")
    await hand_over(world, LAW, BOTH)
    await case.forge(BOTH)
    await case.reaches(status="approved")
    assert f"(for <@{LAW}>)" in words(await case.card(showing="*Approved*"))


async def test_one_groups_claim_doesnt_keep_the_case_from_the_other(world):
    case = await start(world)
    await home(world, FIN)
    await world.slack.view_click(FIN, "Claim", surface="home")
    await case.card(showing="is on it")
    assert (await next_review(world.signoff, LAW, "")).number == case.number
