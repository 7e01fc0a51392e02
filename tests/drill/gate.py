"""A second port of the destination, which can refuse connections."""

import socket
import time
from contextlib import asynccontextmanager

from aiohttp import web


class Gate:
    def __init__(self, runner):
        self._runner, self._socket = runner, _bound(0)
        self._port = self._socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        self.is_shut = True
        self.shut_at = []

    async def open(self):
        self._site = web.SockSite(self._runner, self._socket)
        await self._site.start()
        self.is_shut = False

    @asynccontextmanager
    async def shut(self):
        self.is_shut = True
        self.shut_at.append(time.time())
        await self._site.stop()
        # A socket that doesn't listen refuses connections, and keeps other programs off the port.
        self._socket = _bound(self._port)
        try:
            yield
        finally:
            await self.open()


def _bound(port):
    bound = socket.socket()
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    bound.bind(("127.0.0.1", port))
    return bound
