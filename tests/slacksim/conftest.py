import asyncio
import contextlib
import re
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from demo.slacksim import Simulator
from tests.slacksim.support import MANIFEST, REVIEW, eventually


@pytest.fixture
async def start_sim():
    async with contextlib.AsyncExitStack() as stack:

        async def start(manifest: Path = MANIFEST, **options):
            simulator = Simulator(manifest, **options)
            await simulator.start()
            stack.push_async_callback(simulator.stop)
            return simulator

        yield start


@pytest.fixture
async def sim(start_sim):
    simulator = await start_sim(tips=["Approve a case"])
    members = ["UBOT", "UREVIEWER1", "UREVIEWER2"]
    await simulator.control.channel(id=REVIEW, name="reviews", is_private=True, members=members, notify=False)
    return simulator


@pytest.fixture
def client(sim):
    return AsyncWebClient(sim.bot_token, base_url=sim.api_url, retry_handlers=[])


@pytest.fixture
async def http(sim):
    async with aiohttp.ClientSession(sim.url) as session:
        yield session


@pytest.fixture(params=["socket", "http"])
async def app(request, sim, client):
    """A Bolt app with no listeners yet, connected by each transport in turn."""
    bolt = AsyncApp(client=client, signing_secret=sim.signing_secret)
    if request.param == "socket":
        handler = AsyncSocketModeHandler(bolt, sim.app_token)
        await handler.connect_async()
        await eventually(lambda: sim.connected)
        yield bolt
        await handler.close_async()
    else:
        runner = web.AppRunner(bolt.web_app(), shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        sim.request_url = f"http://127.0.0.1:{runner.addresses[0][1]}/slack/events"
        yield bolt
        await runner.cleanup()


@pytest.fixture
def events(app):
    """The body of each event that reaches a listener."""
    received = asyncio.Queue()

    @app.event(re.compile(".*"))
    async def record(body):
        received.put_nowait(body)

    return received
