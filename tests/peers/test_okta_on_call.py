"""Whom the okta-group recipe lets in by itself, and whom it removes. PagerDuty is a stand-in of ours."""

from datetime import timedelta

import pytest

from tests.peers.test_okta_recipe import PEOPLE, PRODUCTION, TOKEN, asks, granted, runs_out, set_up_okta
from tests.stack.test_grants import reaches

pytestmark = pytest.mark.long

EMAIL = PEOPLE["UMEMBER"]


@pytest.fixture
async def okta(world):
    world.env["OKTA_TOKEN"] = TOKEN
    return await set_up_okta(world)


async def by_policy(world, user="UMEMBER", **input):
    case = await world.file("okta", user, **{"group": "production", "reason": "An incident"} | input)
    await case.reaches(status="approved", decided_by="policy")
    return case


async def by_people(world):
    case = await asks(world)
    await case.reaches(status="awaiting_review", decided_by=None)
    return case


def writes(okta):
    return [one.method for one in okta.wire.writes]


async def test_whoever_is_on_call_is_added_and_removed_with_nobody_asked(world, okta):
    # They are on the third page, after someone whose email isn't given.
    for email in (None, *(f"other{number}@example.com" for number in range(200)), EMAIL.upper()):
        okta.pagerduty.put_on_call(email)
    await world.start()

    case = await by_policy(world)

    assert await okta.members() == ["00uMember"]
    await runs_out(case)
    assert (await okta.members(), writes(okta), await case.cards()) == ([], ["PUT", "DELETE"], [])
    asked = {"escalation_policy_ids[]": "PREPLACE", "include[]": "users", "limit": "100"}
    assert okta.pagerduty.queries == [asked, asked | {"offset": "100"}, asked | {"offset": "200"}]


async def test_another_person_level_or_policy_does_not_count(world, okta):
    okta.pagerduty.put_on_call(PEOPLE["UOTHER"])
    okta.pagerduty.put_on_call(EMAIL, level=2)
    okta.pagerduty.put_on_call(EMAIL, policy="POFFICE")
    await world.start()

    await by_people(world)
    await by_policy(world, "UOTHER")

    assert await okta.members() == ["00uOther"]


@pytest.mark.parametrize("trouble", ["down", "wrong token"])
async def test_without_pagerduty_people_decide(world, okta, trouble):
    okta.pagerduty.put_on_call(EMAIL)
    okta.pagerduty.is_down = trouble == "down"
    world.env |= {"PAGERDUTY_TOKEN": "another-token"} if trouble == "wrong token" else {}
    await world.start()

    case = await by_people(world)

    assert await okta.members() == []
    await granted(case)
    assert await okta.members() == ["00uMember"]


async def test_the_fourth_in_a_day_goes_to_people(world, okta):
    for user in ("UMEMBER", "UOTHER"):
        okta.pagerduty.put_on_call(PEOPLE[user])
    await world.start()
    for _ in range(3):
        await by_policy(world, group="analytics")

    await by_people(world)
    await by_policy(world, "UOTHER")

    assert await okta.members() == ["00uOther"]


async def test_someone_who_was_a_member_is_never_removed(world, okta):
    await okta.call("PUT", f"/groups/{PRODUCTION}/users/00uMember")
    okta.pagerduty.put_on_call(EMAIL)
    await world.start()

    case = await by_policy(world, duration="1s")

    await (await case.workflow()).result()
    await reaches(case, "kept")
    assert (await okta.members(), "DELETE" in writes(okta)) == (["00uMember"], False)


async def test_grants_with_another_reason_and_duration_end_with_the_later(world, okta):
    okta.pagerduty.put_on_call(EMAIL)
    await world.start()
    short, long = await by_policy(world), await by_policy(world, duration="3h", reason="It goes on")

    await short.skip(timedelta(hours=2))
    await reaches(short, "covered")
    assert await okta.members() == ["00uMember"]
    await long.skip(timedelta(hours=4))

    await reaches(long, "ended", "verified")
    assert (await okta.members(), writes(okta).count("DELETE")) == ([], 1)
