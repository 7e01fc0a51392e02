"""The server, and the handle that tests and the demo hold on it."""

from collections.abc import Sequence
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from demo.slacksim.api.server import WebApi
from demo.slacksim.common import APP_TOKEN, BOT_TOKEN, SIGNING_SECRET, ControlError
from demo.slacksim.control import Control
from demo.slacksim.control.server import control_routes
from demo.slacksim.page import Page
from demo.slacksim.world import World

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 32 * 1024 * 1024
HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class Simulator:
    bot_token = BOT_TOKEN
    app_token = APP_TOKEN
    signing_secret = SIGNING_SECRET

    def __init__(
        self,
        manifest: Path,
        state_file: Path | None = None,
        port: int = 0,
        rate_limits: bool = True,
        tips: Sequence[str] = (),
    ) -> None:
        self._port = port
        self._world = World(manifest, state_file, rate_limits)
        self.control = Control(self._world)
        api = WebApi(self._world)
        self.calls = api.calls
        self.refused = api.refused
        app = web.Application(middlewares=[local_only, explain], client_max_size=MAX_REQUEST_BYTES)
        app.add_routes([*api.routes(), *control_routes(self.control), *Page(self._world, [*tips]).routes()])
        app.on_response_prepare.append(add_headers)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)

    async def start(self) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, LOOPBACK, self._port).start()
        self._world.url = f"http://{LOOPBACK}:{self._runner.addresses[0][1]}"

    async def stop(self) -> None:
        """Stop for good. To restart, make a new Simulator on the same state file."""
        for site in self._runner.sites:
            await site.stop()
        await self._world.delivery.close()
        await self._runner.cleanup()
        await self._world.background.stop()
        self._world.store.close()

    @property
    def url(self) -> str:
        return self._world.url

    @property
    def api_url(self) -> str:
        return f"{self.url}/api/"

    @property
    def connected(self) -> bool:
        return bool(self._world.delivery.sockets)

    @property
    def request_url(self) -> str | None:
        """Where to send signed HTTP requests. None means Socket Mode."""
        return self._world.delivery.request_url

    @request_url.setter
    def request_url(self, url: str | None) -> None:
        self._world.delivery.request_url = url


@web.middleware
async def local_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Control needs no token, so other sites in the person's browser must not reach it."""
    if request.host.partition(":")[0] not in (LOOPBACK, "localhost"):
        raise web.HTTPForbidden(text="The simulator answers only to 127.0.0.1 and localhost.")
    if request.headers.get("Origin") not in (None, f"http://{request.host}"):
        raise web.HTTPForbidden(text="The simulator refuses requests from other sites.")
    return await handler(request)


@web.middleware
async def explain(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ControlError as error:
        return web.json_response({"error": str(error)}, status=400)


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
