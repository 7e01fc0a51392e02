"""An unmodified Bolt app against the simulator, over both transports."""

import asyncio

import pytest

from demo.slacksim import ControlError
from tests.slacksim.support import (
    REVIEW,
    actions,
    button,
    eventually,
    field,
    modal,
    option,
    post_card,
    section,
    texts,
)


async def test_a_command_is_answered_in_private(sim, app):
    @app.command("/signoff")
    async def echo(ack, command):
        await ack(f"got {command['text']}")

    for text in ("ask @Reviewer 1 & co", "/signoff new"):
        assert (await sim.control.command(user="UREQUESTER", channel="CGENERAL", text=text))["acked"]

    assert await texts(sim, "UREQUESTER") == ["got ask <@UREVIEWER1|reviewer1> &amp; co", "got new"]
    assert await texts(sim, "UBYSTANDER") == []


async def test_a_click_opens_a_modal_that_is_checked_and_submitted(sim, client, app):
    submitted = []
    form = modal(
        field("Reason", max_length=10),
        field("Kind", "static_select", options=[option("Late"), option("Lost")]),
        field("Amount", initial_value="5"),
        field("Owner", "users_select", optional=True),
        field("Due", "datepicker", optional=True),
    )

    @app.action("approve")
    async def ask(ack, body, client):
        await client.views_open(trigger_id=body["trigger_id"], view=form)
        await ack()

    @app.view("form")
    async def take(ack, view):
        values = {name: state["value"] for name, state in view["state"]["values"].items()}
        submitted.append(values)
        if values["reason"]["value"] == "no":
            await ack(response_action="errors", errors={"reason": "Say more."})
        else:
            await ack()

    async def submit(**values):
        return await sim.control.submit(user="UREVIEWER1", values=values)

    await sim.control.click(user="UREVIEWER1", channel=REVIEW, ts=await post_card(client), label="Approve")
    assert set((await submit())["errors"]) == {"reason", "kind"}
    assert "at most 10" in (await submit(Reason="x" * 11, Kind="Late"))["errors"]["reason"]
    with pytest.raises(ControlError, match="not one of: Late, Lost"):
        await submit(Kind="Other")
    assert submitted == []

    assert (await submit(Reason="no", Kind="Late"))["errors"] == {"reason": "Say more."}
    assert (await submit(reason="a <b>", kind="lost", Owner="Admin"))["errors"] == {}
    assert await sim.control.view(user="UREVIEWER1") is None
    assert submitted[-1] == {
        "reason": {"type": "plain_text_input", "value": "a <b>"},
        "kind": {"type": "static_select", "selected_option": option("Lost")},
        "amount": {"type": "plain_text_input", "value": "5"},
        "owner": {"type": "users_select", "selected_user": "UADMIN"},
        "due": {"type": "datepicker", "selected_date": None},
    }


async def test_a_submission_can_update_push_and_clear(sim, app):
    answers = [
        {"response_action": "update", "view": modal(title="Updated")},
        {"response_action": "push", "view": modal(title="Second")},
        {"response_action": "push", "view": modal(title="Third")},
        {"response_action": "push", "view": modal(title="Fourth")},
        {"response_action": "errors", "errors": {"nowhere": "Lost"}},
        {},
        {"response_action": "clear"},
    ]

    @app.command("/signoff")
    async def start(ack, command, client):
        await client.views_open(trigger_id=command["trigger_id"], view=modal())
        await ack()

    @app.view("form")
    async def answer(ack):
        await ack(**answers.pop(0))

    await sim.control.command(user="UREQUESTER", channel="UBOT", text="new")
    seen = []
    while answers:
        result = await sim.control.submit(user="UREQUESTER")
        view = await sim.control.view(user="UREQUESTER")
        seen.append((view and view["title"]["text"], bool(result["error"])))
    assert seen == [
        ("Updated", False),
        ("Second", False),
        ("Third", False),
        ("Third", True),
        ("Third", True),
        ("Second", False),
        (None, False),
    ]


async def test_a_response_overwrites_the_card_unless_told_not_to(sim, client, app):
    @app.action("approve")
    async def private(ack, respond):
        await respond("Not yours", replace_original=False)
        await ack()

    @app.action("deny")
    async def careless(ack, respond):
        await respond("Overwritten")
        await ack()

    ts = await post_card(client, button("Approve"), button("Deny"))
    await sim.control.click(user="UBYSTANDER", channel=REVIEW, ts=ts, label="Approve")
    assert await texts(sim, "UBYSTANDER") == ["Not yours"]
    assert await texts(sim, "UREVIEWER1") == ["A card"]
    await sim.control.click(user="UREVIEWER2", channel=REVIEW, ts=ts, label="Deny")
    assert await texts(sim, "UREVIEWER1") == ["Overwritten"]


async def test_home_is_published_and_clicked(sim, app):
    clicks = asyncio.Queue()

    @app.event("app_home_opened")
    async def publish(event, client):
        blocks = [section("Waiting"), actions(button("Open", "a")), actions(button("Open", "b"))]
        await client.views_publish(user_id=event["user"], view={"type": "home", "blocks": blocks})

    @app.action("open")
    async def record(ack, body):
        clicks.put_nowait(body)
        await ack()

    await sim.control.open_home(user="UADMIN")
    await eventually(lambda: sim.control.home(user="UADMIN"))
    await sim.control.view_click(user="UADMIN", label="Open", nth=1, surface="home")
    body = await clicks.get()
    assert body["actions"][0]["value"] == "b"
    assert not {"channel", "message", "response_url"} & body.keys()


async def test_a_shared_file_reaches_the_app(sim, client, http, events):
    await sim.control.say(user="UREQUESTER", channel="UBOT", files=[{"name": "a b.csv", "content": "é,1"}])
    event = (await events.get())["event"]
    assert (event["subtype"], event["channel_type"]) == ("file_share", "im")
    file = (await client.files_info(file=event["files"][0]["id"]))["file"]
    assert (file["filetype"], file["size"]) == ("csv", 4)
    assert (await http.get(file["url_private"])).status == 403
    download = await http.get(
        file["url_private_download"], headers={"Authorization": f"Bearer {client.token}"}
    )
    assert await download.read() == "é,1".encode()


async def test_a_late_ack_is_an_error_for_the_person(sim, client, app, monkeypatch):
    release = asyncio.Event()

    @app.action("approve")
    async def slow(ack):
        await release.wait()
        await ack()

    ts = await post_card(client)
    monkeypatch.setattr("demo.slacksim.delivery.ACK_SECONDS", 0.05)
    result = await sim.control.click(user="UREVIEWER1", channel=REVIEW, ts=ts, label="Approve")
    release.set()
    assert not result["acked"]
    assert "did not respond" in result["error"]
