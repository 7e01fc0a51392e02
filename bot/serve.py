"""Runs the bot, a worker, or both."""

import asyncio
import signal
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Literal

import structlog
from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from activities.calls.run import Caller
from activities.claude import Claude
from activities.slack.client import SlackError, call
from activities.slack.directory import Directory
from activities.stepping import Resources
from activities.store import leader
from activities.store.cases import Cases
from activities.store.database import Database
from activities.worker import build_worker
from bot.api.app import build_api
from bot.connect import CONNECTIONS, connect
from bot.loops.relay import relay
from bot.loops.running import Loop, every, lead
from bot.loops.sender.lanes import Sender
from bot.loops.sender.posting import sweep
from bot.loops.sources import Sources
from bot.loops.upkeep import Upkeep
from bot.loops.watcher import Watcher
from bot.operations.admin.stats import count_closed_cases
from bot.operations.errors import Unavailable
from bot.operations.signoff import Signoff
from bot.settings import Settings, SettingsError
from bot.slack.app import build_app

log = structlog.get_logger()
Part = Literal["bot", "worker"]
MAX_BODY_BYTES = 512_000


async def serve(settings: Settings, only: Part | None) -> None:
    stop = asyncio.Event()
    async with running(settings, only):
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        log.info("ready", part=only or "bot and worker")
        await stop.wait()
        log.info("draining")


@asynccontextmanager
async def running(settings: Settings, only: Part | None = None) -> AsyncIterator[Signoff]:
    """Stops in reverse order: first no new commands, then the steps in flight, and last the sender."""
    if only != "worker" and not (settings.slack_app_token or settings.slack_signing_secret):
        raise SettingsError("Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP.")
    async with connect(settings) as signoff, AsyncExitStack() as stack:
        if only != "worker":
            await stack.enter_async_context(_loops(signoff))
        if only != "bot":
            await stack.enter_async_context(_worker(signoff))
        if only != "worker":
            app = build_app(signoff)
            await stack.enter_async_context(_socket_mode(signoff, app))
            await stack.enter_async_context(_http(signoff, app))
        yield signoff


@asynccontextmanager
async def _loops(signoff: Signoff) -> AsyncIterator[None]:
    watcher = Watcher(signoff)
    led: list[tuple[float, Loop]] = [
        (1, Sender(signoff).run),
        (2, partial(sweep, signoff)),
        (2, Upkeep(signoff).run),
        (1, Sources(signoff).poll),
        (5, partial(count_closed_cases, signoff)),
        (1, watcher.look_at_due_cases),
        (min(10, signoff.settings.stuck_after.total_seconds()), watcher.patrol),
    ]
    tasks = [
        asyncio.create_task(every(1, partial(relay, signoff))),
        asyncio.create_task(every(1, partial(lead, signoff.database, led))),
    ]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


@asynccontextmanager
async def _worker(signoff: Signoff) -> AsyncIterator[None]:
    settings, key = signoff.settings, signoff.settings.anthropic_api_key
    # A pool of its own, so that a backlog of steps can't keep a click from its acknowledgement.
    database = Database(settings.database_url.get_secret_value(), CONNECTIONS)
    async with database, Caller() as caller, AsyncExitStack() as stack:
        claude = Claude(api_key=key.get_secret_value(), base_url=settings.anthropic_base_url) if key else None
        if claude:
            stack.push_async_callback(claude.close)
        cases, directory = Cases(database, signoff.library), Directory(signoff.slack, database)
        resources = Resources(database, cases, signoff.slack, directory, caller, claude, settings.watch_after)
        async with build_worker(signoff.temporal, settings.task_queue, resources):
            yield


@asynccontextmanager
async def _socket_mode(signoff: Signoff, app: AsyncApp) -> AsyncIterator[None]:
    if signoff.settings.slack_app_token is None:
        yield
        return
    token = signoff.settings.slack_app_token.get_secret_value()
    handler = AsyncSocketModeHandler(app, token)
    handler.client.proxy = signoff.slack.proxy
    try:
        # Asked here, because the SDK would try a wrong token for ever.
        handler.client.wss_uri = (await call(signoff.slack.apps_connections_open(app_token=token)))["url"]
        await handler.connect_async()  # type: ignore[no-untyped-call]
        yield
    except SlackError as error:
        raise SettingsError(f"SLACK_APP_TOKEN: Socket Mode can't connect: {error.code}.") from None
    finally:
        await handler.close_async()  # type: ignore[no-untyped-call]


@asynccontextmanager
async def _http(signoff: Signoff, bolt: AsyncApp) -> AsyncIterator[None]:
    async def from_slack(request: web.Request) -> web.Response:
        return await to_aiohttp_response(await bolt.async_dispatch(await to_bolt_request(request)))

    async def ready(_: web.Request) -> web.Response:
        try:
            await leader.ping(signoff.database)
        except Unavailable:
            return web.Response(status=503, text="The database can't be reached.")
        return web.Response(text="ready")

    settings = signoff.settings
    app = web.Application(client_max_size=MAX_BODY_BYTES)
    app.add_subapp("/v1", build_api(signoff))
    app.router.add_get("/readyz", ready)
    if settings.slack_signing_secret:
        app.router.add_post("/slack/events", from_slack)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            raise SettingsError(f"SIGNOFF_PORT: {error.strerror}") from None
        yield
    finally:
        await runner.cleanup()
