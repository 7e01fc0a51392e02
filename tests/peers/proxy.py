"""Stands between Signoff and a server: records each request, and adds what the server can't do."""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import parse_qsl

import aiohttp
from aiohttp import web
from multidict import CIMultiDict
from yarl import URL

from demo.process import free_port


@dataclass
class Exchange:
    method: str
    url: URL
    headers: CIMultiDict
    body: bytes
    status: int | None = None
    answer: object = None

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))

    @property
    def token(self):
        return self.headers.get("Authorization", "").partition(" ")[2]


class Proxy:
    def __init__(self, upstream):
        self.upstream, self.url = upstream, f"http://127.0.0.1:{free_port()}"
        self.seen = []
        # For the next writes in turn: "request" or "reply".
        self.lose = []
        # Is given an exchange, and gives the JSON to answer with.
        self.rewrite = lambda exchange: exchange.answer
        # Is awaited with an exchange. False means 401.
        self.admits = None

    @property
    def writes(self):
        return [exchange for exchange in self.seen if exchange.method != "GET"]

    async def handle(self, request):
        exchange = Exchange(request.method, request.rel_url, request.headers.copy(), await request.read())
        self.seen.append(exchange)
        if self.admits and not await self.admits(exchange):
            exchange.status = 401
            # It quotes the token, as a careless service might.
            return web.json_response({"error": f"Invalid token: {exchange.token}"}, status=401)
        lost = self.lose.pop(0) if self.lose and request.method != "GET" else None
        if lost != "request":
            await self._forward(exchange)
        if lost:
            request.transport.abort()
            return web.Response()
        if exchange.answer is None:
            return web.Response(status=exchange.status)
        return web.json_response(self.rewrite(exchange), status=exchange.status)

    async def _forward(self, exchange):
        url = URL(self.upstream + exchange.url.raw_path_qs, encoded=True)
        async with aiohttp.request(
            exchange.method, url, headers=exchange.headers, data=exchange.body or None
        ) as response:
            exchange.status, exchange.answer = response.status, json.loads(await response.read() or "null")


@asynccontextmanager
async def proxy_to(upstream):
    proxy = Proxy(upstream)
    runner = web.ServerRunner(web.Server(proxy.handle, access_log=None))
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", URL(proxy.url).port).start()
        yield proxy
    finally:
        await runner.cleanup()
