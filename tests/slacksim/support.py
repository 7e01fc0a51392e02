import asyncio
import inspect
import json
from pathlib import Path

import pytest
from slack_sdk.errors import SlackApiError

ROOT = Path(__file__).parents[2]
MANIFEST = ROOT / "manifest.yml"
SLACK_DATA = ROOT.parent / "shared" / "slack-data"
REVIEW = "CREVIEW"


def slack_data(name):
    if not SLACK_DATA.is_dir():
        pytest.skip("the Slack reference data is absent")
    return json.loads((SLACK_DATA / name).read_text())


async def eventually(probe):
    async with asyncio.timeout(10):
        while True:
            result = probe()
            if result := await result if inspect.isawaitable(result) else result:
                return result
            await asyncio.sleep(0.01)


async def refusal(call):
    with pytest.raises(SlackApiError) as caught:
        await call
    return caught.value.response


async def error_of(call):
    return (await refusal(call))["error"]


async def texts(sim, user, channel=None):
    return [message["text"] for message in await sim.control.messages(user=user, channel=channel)]


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **options):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **options}}


def button(label, value="1", **fields):
    return {"type": "button", "action_id": label.lower(), "text": plain(label), "value": value, **fields}


def actions(*elements):
    return {"type": "actions", "elements": list(elements)}


def option(label):
    return {"text": plain(label), "value": label.lower()}


def field(label, kind="plain_text_input", optional=False, **element):
    return {
        "type": "input",
        "block_id": label.lower(),
        "label": plain(label),
        "optional": optional,
        "element": {"type": kind, "action_id": "value", **element},
    }


def modal(*blocks, title="Form", **fields):
    view = {"type": "modal", "callback_id": "form", "title": plain(title), "submit": plain("Send")}
    return {**view, "blocks": list(blocks), **fields}


async def post_card(client, *elements, **fields):
    blocks = [section("A card"), actions(*(elements or [button("Approve")]))]
    return (await client.chat_postMessage(channel=REVIEW, text="A card", blocks=blocks, **fields))["ts"]
