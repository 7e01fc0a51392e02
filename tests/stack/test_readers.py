"""Each drawing is judged by who reads it, now."""

import pytest

from bot.services import audience
from bot.slack.views.answers import NO_SUCH_CASE
from tests.stack.admin_support import change
from tests.stack.test_away import away, hand_over
from tests.stack.test_home import press, showing
from tests.world import buttons, until, words

STAFF = ["UBOT", "USENIOR", "UADMIN", "UREVIEWER1", "UREVIEWER2"]
BRIEF = "The details open only"
DENIAL = {"Internal reason": "Suspected fraud"}


async def seat(world, *others):
    await world.slack.channel(id="CREFUNDS", members=[*STAFF, *others])


async def direct_card(world, case, user, phrase=""):
    async def shown():
        cards = [one for one in await case.cards(user) if one["channel"].startswith("D")]
        return next((one for one in cards if phrase in words(one)), None)

    return await until(shown, f"{user}'s own card to show {phrase!r}")


@pytest.mark.parametrize("reader", ["UREQUESTER", "UGUEST", "UEXTERNAL"])
async def test_a_card_is_brief_where_someone_may_not_read_it(world, reader):
    await world.start()
    await seat(world, reader)
    case = await world.in_review(order_id="SECRET-ORDER", amount=123)

    card = await case.card()
    assert buttons(card) == ["Review"] and "Customer refund" in words(card) and "<!subteam" in words(card)
    await world.click(reader, card, "Review")
    assert await world.slack.view(reader) is None
    await world.click("UREVIEWER1", card, "Review")
    await showing(world.slack.view, "UREVIEWER1", "SECRET-ORDER", "Days since order")
    await press(world, "Deny")
    await world.fill("UREVIEWER1", DENIAL)
    await case.card(showing="no longer waits")
    in_channel = str(await world.slack.messages(reader, "CREFUNDS"))
    assert not [
        text for text in ("SECRET-ORDER", "$123", "Days since", "fraud", "enied") if text in in_channel
    ]


async def test_cards_follow_who_joins_and_leaves(world):
    await world.start()
    own, closed = await world.in_review(), await world.in_review()
    other = await world.in_review(requester="UBYSTANDER")
    await closed.click("UREVIEWER1", "Deny", values=DENIAL)
    await closed.card(showing="Suspected fraud")

    await seat(world, "UREQUESTER")
    for case in (own, closed):
        await case.card(showing=BRIEF)
    await world.quiet()
    assert "Approve" in buttons(await other.card())

    await world.slack.user(id="UREVIEWER2", is_restricted=True)
    await other.card(showing=BRIEF)
    await world.slack.channel(id="CREFUNDS", members=STAFF[:-1])
    for case in (own, other):
        await case.card(showing="Approve will")


async def test_a_channel_too_large_to_check_gets_brief_cards(world, monkeypatch):
    monkeypatch.setattr(audience, "MAX_CHECKED", len(STAFF) - 1)
    await world.start()

    await (await world.file()).card(showing=BRIEF)


async def test_a_former_stand_in_gets_no_later_reasons(world):
    await world.start()
    await hand_over(world, "UREVIEWER1", "UBYSTANDER")
    case = await world.in_review()
    await direct_card(world, case, "UBYSTANDER", "Approve will")
    await away(world, "UREVIEWER1", "end")

    await case.click("UREVIEWER2", "Deny", values=DENIAL)

    await direct_card(world, case, "UBYSTANDER", BRIEF)
    await case.card(showing="Suspected fraud")
    assert await world.seen_by("UBYSTANDER", "fraud") == []


async def test_someone_taken_off_a_case_reads_no_more_of_it(world):
    await world.start()
    case = await world.in_review()
    first_card = await case.card()
    await change(world, "reassign REFUND-1 UBYSTANDER")
    own_card = await direct_card(world, case, "UBYSTANDER", "Approve will")
    await change(world, "reassign REFUND-1 USENIOR")
    await direct_card(world, case, "UBYSTANDER", BRIEF)
    await case.add_facts(note="More.")
    await case.reaches(round=2)
    await world.quiet()

    await world.click("USENIOR", (await case.cards())[-1], "Review")
    await press(world, "Deny", "USENIOR")
    await world.fill("USENIOR", DENIAL)

    await case.reaches(status="denied")
    await world.quiet()
    for user, card in (("UBYSTANDER", own_card), ("UREVIEWER1", first_card)):
        assert await world.seen_by(user, "fraud") == []
        await world.click(user, card, "Evidence", version=0)
        await world.told(user, NO_SUCH_CASE)
        assert await world.slack.view(user) is None


async def test_a_requester_is_told_what_a_reviewer_changed_and_keeps_what_they_asked_for(world):
    await world.start()
    case = await world.in_review(amount=800)
    await world.click("UREQUESTER", await case.receipt(), "Add information")
    await world.fill("UREQUESTER", {"Amount": "900"})

    await case.click("UREVIEWER1", "Edit", round=2, values={"Amount": "300"})

    await world.told("UREQUESTER", f"{case.number} was approved", "Amount: $900 → $300")
    await world.quiet()
    receipt = words(await case.receipt())
    assert "Amount: $900\n" in receipt and "Amount: $900 → $300" in receipt and "800" not in receipt


async def test_an_answer_in_a_cards_thread_is_withheld_when_the_requester_joins(world):
    await world.start()
    card = await (await world.in_review()).card()
    await world.slack.say("UREVIEWER1", "CREFUNDS", "@Signoff how many days?", thread_ts=card["ts"])
    await world.told("UREVIEWER2", "Age days")

    await seat(world, "UREQUESTER")

    await world.told("UREQUESTER", "This answer is withheld")
    assert await world.seen_by("UREQUESTER", "Age days") == []
