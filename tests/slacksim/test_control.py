"""Control over HTTP, faults, and what survives a restart."""

import asyncio
import sys

import aiohttp
import pytest
from slack_sdk.web.async_client import AsyncWebClient

from tests.slacksim.support import MANIFEST, REVIEW, ROOT, error_of, eventually, refusal, texts

SAY = {"user": "UADMIN", "channel": "CGENERAL", "text": "hello"}
WRITE_THEN_DIE = """
import asyncio, os, pathlib, signal, sys
from demo.slacksim import Simulator

async def main():
    control = Simulator(pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2])).control
    await control.user(id="UNEW", name="New")
    await control.channel(id="CNEW", is_private=True, members=["UBOT", "UNEW"])
    await control.group(handle="new", users=["UNEW"])
    first = await control.say(user="UNEW", channel="CNEW", files=[{"name": "a.txt", "content": "kept"}])
    await control.edit(user="UNEW", text="edited", **first)
    await control.say(user="UNEW", channel="CNEW", text="reply", thread_ts=first["ts"])
    await control.delete(**await control.say(user="UNEW", channel="CNEW", text="gone"))
    os.kill(os.getpid(), signal.SIGKILL)

asyncio.run(main())
"""


async def test_http_and_python_give_the_same_json(sim, http):
    said = await (await http.post("/control/say", json=SAY)).json()
    listed = await (await http.get("/control/messages?user=UGUEST")).json()
    assert listed == await sim.control.messages(user="UGUEST")
    assert [(message["channel"], message["ts"]) for message in listed] == [("CGENERAL", said["ts"])]
    assert await (await http.get("/control/view?user=UGUEST")).json() is None


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        ("say", SAY | {"user": "UNOBODY"}, "no user 'UNOBODY'"),
        ("say", SAY | {"channel": REVIEW}, "UADMIN is not in CREVIEW"),
        ("say", SAY | {"text": 5}, "text must be of type str"),
        ("say", SAY | {"txet": "x"}, "txet"),
        ("say", SAY | {"files": [{"name": "a"}]}, "Each file needs"),
        ("say", [], "JSON object"),
        ("command", SAY | {"text": "/other"}, "/other is not a valid command"),
        ("command", SAY | {"user": "UEXTERNAL"}, "another organization"),
        ("click", {"user": "UADMIN", "channel": REVIEW, "ts": "1.2", "label": "x"}, "no message '1.2'"),
        ("submit", {"user": "UADMIN"}, "no modal open"),
        ("group", {"handle": "g", "users": [["UADMIN"]]}, "no user"),
        ("channel", {"id": "general"}, "starting with C"),
        ("fault", {"method": "chat.postMessage", "mode": "melt"}, "mode must be one of"),
    ],
)
async def test_a_bad_call_names_its_cause(http, name, body, cause):
    response = await http.post(f"/control/{name}", json=body)
    assert response.status == 400
    assert cause in (await response.json())["error"]


@pytest.mark.parametrize(
    "headers", [{"Host": "other.invalid"}, {"Origin": "http://other.invalid"}, {"Origin": "null"}]
)
async def test_other_sites_are_refused(sim, http, headers):
    assert (await http.post("/control/say", json=SAY, headers=headers)).status == 403
    assert await texts(sim, "UADMIN") == []


@pytest.mark.parametrize(("mode", "stored"), [("drop_before", []), ("drop_after", ["lost"])])
async def test_a_dropped_connection(sim, client, mode, stored):
    await sim.control.fault(method="chat.postMessage", mode=mode)
    with pytest.raises(aiohttp.ClientError):
        await client.chat_postMessage(channel=REVIEW, text="lost")
    await client.chat_postMessage(channel=REVIEW, text="next")
    assert await texts(sim, "UREVIEWER1") == [*stored, "next"]


async def test_late_and_slow_posts_land(sim, client):
    await sim.control.fault(method="chat.postMessage", mode="land_late", seconds=3600)
    await sim.control.fault(method="chat.postMessage", mode="land_late", seconds=0.01)
    for text in ("much later", "late"):
        with pytest.raises(aiohttp.ClientError):
            await client.chat_postMessage(channel=REVIEW, text=text)
    assert await eventually(lambda: texts(sim, "UREVIEWER1")) == ["late"]
    await sim.control.fault(method="chat.postMessage", mode="delay", seconds=0.01)
    await client.chat_postMessage(channel=REVIEW, text="slow")
    assert await texts(sim, "UREVIEWER1") == ["late", "slow"]


async def test_an_error_fault_keeps_to_its_channel_until_cleared(sim, client):
    await sim.control.fault(method="chat.postMessage", error="fatal_error", times=9, channel="UADMIN")
    await client.chat_postMessage(channel=REVIEW, text="x")
    for _ in range(2):
        assert await error_of(client.chat_postMessage(channel="UADMIN", text="x")) == "fatal_error"
    await sim.control.fault(method="chat.postMessage", times=0)
    await client.chat_postMessage(channel="UADMIN", text="x")
    await sim.control.fault(method="*", error="ratelimited", seconds=7)
    assert (await refusal(client.auth_test())).headers["Retry-After"] == "7"


async def test_state_survives_a_kill(start_sim, tmp_path):
    state_file = tmp_path / "slack.db"
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", WRITE_THEN_DIE, MANIFEST, state_file, cwd=ROOT
    )
    assert await process.wait() == -9
    sim = await start_sim(state_file=state_file)
    first, reply = await sim.control.messages(user="UNEW")
    assert (first["text"], first["reply_count"], reply["text"]) == ("edited", 1, "reply")
    groups = await AsyncWebClient(sim.bot_token, base_url=sim.api_url).usergroups_list(include_users=True)
    assert groups["usergroups"][0]["users"] == ["UNEW"]
    headers = {"Authorization": f"Bearer {sim.bot_token}"}
    async with aiohttp.request("GET", first["files"][0]["url_private"], headers=headers) as download:
        assert await download.text() == "kept"
