"""Mentions and DMs, with no model."""

from tests.world import buttons, until, words

NO_SUCH_CASE = "I can't find that case"


async def replies(world, user, channel, text, **options):
    """Says something, and gives all that Signoff then shows this person."""
    await world.quiet()
    said = await world.slack.say(user, channel, text, **options)
    await world.quiet()
    return [m for m in await world.slack.messages(user, said["channel"]) if m["ts"] > said["ts"]]


async def test_a_channel_gets_the_stage_and_the_asker_the_rest(world):
    await world.start()
    case = await world.in_review(order_id="SECRET", amount=777)

    for text in ("@Signoff *STATUS*\u00a0refund-1", "@Signoff any news on my refund?", "@Signoff where is 1"):
        answers = await replies(world, "UREQUESTER", "CGENERAL", text)
        public, private = sorted(answers, key=lambda message: message.get("is_ephemeral", False))
        assert f"*{case.number}* is in review.\nIt waits for @agents, since <!date" in words(public)
        assert public["thread_ts"] and not buttons(public)
        assert "SECRET" not in str(public) and "$777" not in str(public)
        assert private["is_ephemeral"] and buttons(private) == ["Add information", "Nudge", "Withdraw"]

    await world.click("UREQUESTER", private, "Nudge")
    await case.answered("UREQUESTER", "nudge", "accepted")
    [again] = await replies(world, "UREQUESTER", "UBOT", "status")
    assert "You can nudge again" in words(again)


async def test_a_stranger_cannot_tell_a_case_from_none(world):
    await world.start()
    await world.in_review()

    for question in ("status REFUND-{}", "where is {}", "refund {}?", "status REFUND-{} REFUND-77"):
        [real], [none] = [
            await replies(world, "UBYSTANDER", "CGENERAL", "@Signoff " + question.format(n)) for n in (1, 9)
        ]
        assert words(real) == words(none) and real["is_ephemeral"] and none["is_ephemeral"]


async def test_a_mention_is_answered_once_however_it_is_delivered(world):
    await world.start()
    await world.in_review()
    said = await world.slack.say("UREVIEWER1", "CREFUNDS", "@Signoff status REFUND-9")
    event = {"type": "app_mention", "user": "UREVIEWER1", "text": "<@UBOT> status REFUND-9", **said}

    again = await world.slack.deliver(
        "events_api", {"type": "event_callback", "team_id": "TSIM", "event": event}
    )
    await world.slack.edit("UREVIEWER1", "CREFUNDS", said["ts"], "@Signoff status REFUND-1")

    await world.quiet()
    assert again["acked"]
    [answer] = [m for m in await world.slack.messages("UREVIEWER1") if m["ts"] > said["ts"]]
    assert NO_SUCH_CASE in words(answer)


async def test_an_event_is_not_acknowledged_until_its_answer_is_stored(world):
    world.expects_errors = True
    await world.start()
    event = {
        "type": "app_mention",
        "user": "UREQUESTER",
        "text": "hi",
        "channel": "CGENERAL",
        "ts": "1.000001",
    }
    payload = {"type": "event_callback", "team_id": "TSIM", "event": event}

    await world.rows("alter table messages add constraint is_full check (false) not valid")
    assert not (await world.slack.deliver("events_api", payload))["acked"]
    await world.rows("alter table messages drop constraint is_full")
    assert (await world.slack.deliver("events_api", payload))["acked"]

    await world.told("UREQUESTER", "Here is what I can do")


async def test_a_shared_channel_gets_nothing(world):
    await world.start()
    await world.in_review()
    await world.slack.channel("CSHARED", is_ext_shared=True, members=["UBOT", "UREQUESTER", "UEXTERNAL"])

    [answer] = await replies(world, "UREQUESTER", "CSHARED", "@Signoff status REFUND-1")

    assert answer["is_ephemeral"] and "in review" in words(answer)


async def test_an_unclear_message_gets_choices(world):
    await world.start()
    first, second = await world.in_review(), await world.in_review()

    [choices] = await replies(world, "UREQUESTER", "UBOT", "any news?")
    assert first.number in words(choices) and second.number in words(choices)
    await world.click("UREQUESTER", choices, "Details", nth=1)
    await world.told("UREQUESTER", f"*{first.number}* is in review.\nIt waits")

    [guide] = await replies(world, "UREQUESTER", "UBOT", "bananas")
    await world.click("UREQUESTER", guide, "My requests")
    await world.told("UREQUESTER", "Your requests", first.number)
    await world.click("UREQUESTER", guide, "Start")
    assert "Customer refund" in words(await world.slack.view("UREQUESTER"))

    ack = (await world.slack.command("UREQUESTER", "CGENERAL", "status `refund-2`"))["ack"]
    assert f"*{second.number}* is in review" in words(ack)


async def test_a_reply_to_a_question_answers_it_unless_it_only_asks_for_the_status(world):
    await world.start()
    case = await world.in_review()
    await case.click("UREVIEWER1", "Request info", values={"reason": "Any proof?"})
    thread = {"thread_ts": (await world.told("UREQUESTER", "Any proof?"))["ts"]}

    [status] = await replies(world, "UREQUESTER", "UBOT", "any news?", **thread)
    assert "It waits for you" in words(status) and status["thread_ts"] == thread["thread_ts"]
    await world.slack.say("UREQUESTER", "UBOT", "*Status* is paid & on https://example.com/a_b_", **thread)

    await case.card(round=2, showing="Answer: *Status* is paid & on https://example.com/a_b_")


async def test_an_answer_that_begins_like_a_question_is_an_answer(world):
    await world.start()
    case = await world.in_review()
    await case.click("UREVIEWER1", "Request info", values={"reason": "By when?"})
    question = await world.told("UREQUESTER", "By when?")

    await world.slack.say("UREQUESTER", "UBOT", "When it is approved", thread_ts=question["ts"])

    await case.card(round=2, showing="Answer: When it is approved")


async def test_an_answer_outside_the_thread_is_offered_to_the_open_question(world):
    await world.start()
    case = await world.in_review()
    await case.click("UREVIEWER1", "Request info", values={"reason": "By when?"})
    await world.told("UREQUESTER", "By when?")

    [offer] = await replies(world, "UREQUESTER", "UBOT", "By next Friday at the latest")
    await world.click("UREQUESTER", offer, "Add it")

    await case.card(round=2, showing="Answer: By next Friday at the latest")


async def test_help_offers_only_the_forms_that_the_person_may_file(world):
    world.playbook["requesters"] = ["UREQUESTER"]
    await world.start()

    [allowed], [other] = [await replies(world, user, "UBOT", "help") for user in ("UREQUESTER", "UBYSTANDER")]

    assert "Customer refund" in words(allowed) and "Customer refund" not in words(other)


async def test_text_under_a_receipt_costs_no_votes_until_the_requester_says_so(world):
    world.playbook["review"]["stages"][0]["quorum"] = 2
    await world.start()
    case = await world.in_review()
    await case.approve()

    thread = (await case.receipt())["ts"]
    [offer] = await replies(world, "UREQUESTER", "UBOT", "It arrived broken", thread_ts=thread)
    assert "approvals so far lapse" in words(offer)
    await case.card(showing="Approved by <@UREVIEWER1>")

    await world.click("UREQUESTER", offer, "Add it")
    await world.click("UREQUESTER", offer, "Add it")
    await case.card(round=2, showing="It arrived broken")
    await world.told("UREQUESTER", "already sent that")
    assert len(await world.rows("select from notes")) == 1


async def test_a_file_outside_any_thread_gets_a_choice_of_case(world):
    await world.start()
    files = [{"name": "photo.txt", "content": "broken"}]
    [none] = await replies(world, "UREQUESTER", "UBOT", "", files=files)
    assert "no open request" in words(none)
    first, _ = await world.in_review(), await world.in_review()

    [choice] = await replies(world, "UREQUESTER", "UBOT", "", files=files)
    await world.click("UREQUESTER", choice, "Add it", nth=1)

    await first.card(round=2, showing="photo.txt")


async def test_with_no_model_a_description_gets_the_empty_form(world):
    await world.start()

    [offer] = await replies(world, "UREQUESTER", "CGENERAL", "@Signoff I need a refund of $40 for order A1")
    await world.click("UREQUESTER", offer, "Open the form")

    assert "initial_value" not in str(await until(lambda: world.slack.view("UREQUESTER")))
    assert await world.fill("UREQUESTER", {"Order": "A1", "Amount": "40"}) == {}
    await world.case("REFUND-1").card()


async def test_a_cards_thread_shows_matching_lines_and_never_takes_a_decision(world):
    await world.use_shipped("loan")
    await world.start()
    case = await world.in_review("loan", applicant_id="borderline", amount=25000, purpose="medical")
    card = await case.card()

    async def ask(text):
        return await replies(world, "UREVIEWER1", card["channel"], f"@Signoff {text}", thread_ts=card["ts"])

    [answer] = await ask("why is the DTI so high?")
    assert "Debt to income: 50.91%" in words(answer) and "Credit score" not in words(answer)
    assert answer["thread_ts"] == card["ts"] and not answer.get("is_ephemeral")
    assert "These rules are not met" in words((await ask("any hobbies?"))[0])
    assert all(f"*{case.number}* is in review" in words(one) for one in await ask("status?"))
    [refusal] = await ask("approve")
    assert "Chat never counts as a decision" in words(refusal)
    assert (await case.read())["decisions"] == []

    await world.slack.channel(card["channel"], is_ext_shared=True)
    [answer] = await ask("what is the credit score?")
    assert answer["is_ephemeral"] and "665" in words(answer)
