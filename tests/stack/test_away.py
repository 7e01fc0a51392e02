"""Stand-ins."""

from datetime import UTC, datetime, timedelta

from bot.slack.views.answers import FORBIDDEN
from tests.stack.test_home import home, press, waiting
from tests.world import words


def day(days_ahead):
    return (datetime.now(UTC).date() + timedelta(days=days_ahead)).isoformat()


async def away(world, user, text):
    result = await world.slack.command(user, "CGENERAL", f"away {text}")
    assert result["acked"] and not result["error"], result
    return words(result["ack"])


async def hand_over(world, user, stand_in):
    assert "stands in for you" in await away(world, user, f"<@{stand_in}> until {day(3)}")


async def test_a_stand_in_is_told_what_waits_decides_it_and_is_relieved(world):
    await world.start()
    first, second = await world.in_review(), await world.in_review()

    await hand_over(world, "UREVIEWER1", "UBYSTANDER")

    await world.told("UREVIEWER1", "<@UBYSTANDER> stands in for you")
    told = await world.told("UBYSTANDER", "You stand in for <@UREVIEWER1>", first.number, second.number)
    await world.click("UBYSTANDER", told, "Open")
    await press(world, "Approve", "UBYSTANDER")
    await first.card(showing="<@UBYSTANDER> (for <@UREVIEWER1>)")

    assert "stands in for you" in await away(world, "UREVIEWER1", "")
    await world.click("UREVIEWER2", told, "Hand back")
    await world.told("UREVIEWER2", "nothing was changed")
    assert "has ended" in await away(world, "UREVIEWER1", "end")
    await world.told("UBYSTANDER", "You no longer stand in")
    await second.approve("UBYSTANDER")
    assert await second.outcomes(1) == [("UBYSTANDER", "not_reviewer")]
    logged = await world.rows("select kind, actor from events where kind like 'absence%' order by id")
    assert [tuple(row.values()) for row in logged] == [
        ("absence_began", "UREVIEWER1"),
        ("absence_ended", "UREVIEWER1"),
    ]


async def test_another_kind_of_date_gets_the_picker(world):
    await world.start()

    for text in ("until Friday", "until 2027-02-30"):
        await away(world, "UREVIEWER1", f"<@UREVIEWER2> {text}")
        assert "until" in await world.fill("UREVIEWER1", {"until": day(-1)})
    assert await world.fill("UREVIEWER1", {"until": day(0)}) == {}

    [row] = await world.rows("select * from absences")
    assert (row["stand_in"], row["until"].astimezone(UTC).isoformat()) == (
        "UREVIEWER2",
        f"{day(0)}T23:59:59+00:00",
    )
    await home(world, "UREVIEWER2")
    await press(world, "Hand back", "UREVIEWER2", surface="home")
    await world.told("UREVIEWER1", "no longer stands in for you")


async def test_who_cannot_stand_in(world):
    await world.start()
    await world.slack.user("UGONE", deleted=True)
    await hand_over(world, "UREVIEWER1", "UREVIEWER2")

    for user, stand_in, until, refusal in [
        *(("USENIOR", one, day(3), "full member") for one in ("UGUEST", "UEXTERNAL", "UGONE", "UBOT")),
        ("USENIOR", "USENIOR", day(3), "yourself"),
        ("USENIOR", "UADMIN", "9999-12-31", "a year at most"),
        ("USENIOR", "UREVIEWER1", day(3), "away too"),
        ("UREVIEWER2", "USENIOR", day(3), "can't pass that on"),
    ]:
        assert refusal in await away(world, user, f"<@{stand_in}> until {until}")
    await away(world, "UGUEST", f"<@USENIOR> until {day(3)}")
    await world.told("UGUEST", FORBIDDEN)

    assert len(await world.rows("select from absences")) == 1


async def test_a_stand_in_decides_neither_their_own_request_nor_the_absent_persons(world):
    await world.start()
    await hand_over(world, "UREVIEWER1", "UBYSTANDER")
    own, theirs = [await world.in_review(requester=one) for one in ("UBYSTANDER", "UREVIEWER1")]

    await own.approve("UBYSTANDER")
    await theirs.forge("UBYSTANDER")

    assert await own.outcomes(1) == [("UBYSTANDER", "own_request")]
    assert await theirs.outcomes(1) == [("UBYSTANDER", "not_reviewer")]
    assert waiting(await home(world, "UBYSTANDER")) == []


async def test_a_stand_in_loses_what_the_absent_person_loses(world):
    await world.start()
    await hand_over(world, "UREVIEWER1", "UBYSTANDER")
    approved, untouched = await world.in_review(amount=600), await world.in_review()
    await approved.approve("UBYSTANDER")
    await approved.outcomes(1)

    await world.slack.group("agents", ["UREVIEWER2"])
    await untouched.approve("UBYSTANDER")
    await approved.approve("USENIOR")

    assert await untouched.outcomes(1) == [("UBYSTANDER", "not_reviewer")]
    assert await approved.ended_because() == "access_lost"
    assert world.shop.posts == 0


async def test_a_stand_in_overrides_only_for_someone_who_could(world):
    world.shop.orders["A1"]["refundable"] = 50
    await world.start()
    await hand_over(world, "UREVIEWER1", "UBYSTANDER")
    case = await world.in_review(order_id="A1")

    await case.approve("UBYSTANDER")
    await hand_over(world, "USENIOR", "UBYSTANDER")
    await case.click("UBYSTANDER", "Approve", values={"reason": "Goodwill"})

    assert await case.outcomes(2) == [("UBYSTANDER", "needs_override"), ("UBYSTANDER", "accepted")]
    await case.card(showing="<@UBYSTANDER> (for <@USENIOR>)")


async def test_one_person_never_fills_two_places(world):
    world.playbook["review"]["stages"][0]["quorum"] = 2
    await world.start()
    await hand_over(world, "UREVIEWER1", "UBYSTANDER")
    await hand_over(world, "UREVIEWER2", "UBYSTANDER")
    case = await world.in_review()

    for count, user in enumerate(("UBYSTANDER", "UBYSTANDER", "UREVIEWER1"), 1):
        await case.approve(user)
        outcomes = await case.outcomes(count)

    assert [outcome for _, outcome in outcomes] == ["accepted", "already_voted", "already_voted"]
    assert waiting(await home(world, "UBYSTANDER")) == waiting(await home(world, "UREVIEWER1")) == []
    await case.approve("UREVIEWER2")
    await case.reaches(status="approved")


async def test_a_stand_in_sees_no_evidence_of_the_absent_persons_own_request(world):
    await world.start()
    await hand_over(world, "UREVIEWER1", "UBYSTANDER")
    case = await world.in_review(requester="UREVIEWER1")

    await case.click("UBYSTANDER", "Review")

    assert await world.slack.view("UBYSTANDER") is None
