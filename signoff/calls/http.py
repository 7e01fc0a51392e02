"""Sends one HTTP request, once, and reads a bounded answer."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from signoff.calls.errors import CallError, NotSent
from signoff.calls.requests import Request
from signoff.playbook.values import MAX_BYTES

EXPLANATION_SECONDS = 2


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes = b""
    next_page: str = ""
    charset: str = "utf-8"

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def may_pass(self) -> bool:
        """Whether the same request could fare better later."""
        return self.status in (408, 425, 429) or self.status >= 500

    @property
    def text(self) -> str:
        return self.body.decode(self.charset, errors="replace")

    def told(self, name: str | None) -> str:
        words = self.text.strip()
        return f"{name} answered {self.status}" + (f": {words}" if words else ".")


def open_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        # A kept connection that the server has just closed would leave an action's outcome unknown.
        connector=aiohttp.TCPConnector(force_close=True, limit=0),
        cookie_jar=aiohttp.DummyCookieJar(),
        middlewares=[_never_resend],
    )


@dataclass(frozen=True)
class Server:
    """`name` stands for it in messages, since its URL can hold a secret."""

    session: aiohttp.ClientSession
    name: str
    url: URL
    connect_seconds: float

    async def send(self, request: Request, headers: Mapping[str, str], limit: int) -> Response:
        """Reads a success to just past `limit` bytes. With 0, and for a failure, the status stands alone."""
        content_type, content = request.content
        sent = CIMultiDict({"Accept": "application/json", **content_type})
        sent.update(headers)
        sent.update(request.headers)
        try:
            async with self.session.request(
                request.method,
                self._address(request),
                headers=sent,
                data=content,
                skip_auto_headers=["Content-Type"],
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(connect=self.connect_seconds),
            ) as response:
                whole = limit and 200 <= response.status < 300
                body = await (_start_of_body(response, limit) if whole else _explanation(response))
                link = response.links["next"]["url"] if whole and "next" in response.links else ""
                return Response(response.status, body, str(link), _charset(response))
        except aiohttp.ClientSSLError:
            raise NotSent(f"The TLS connection to {self.name} failed.", permanent=False) from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
            raise NotSent(f"{self.name} can't be reached.", permanent=False) from None
        except aiohttp.ClientError:
            raise CallError(f"{self.name} gave no complete answer.", permanent=False) from None

    def _address(self, request: Request) -> URL:
        if not request.link:
            return URL(
                (str(self.url).rstrip("/") if request.path else str(self.url)) + request.target, encoded=True
            )
        link = self.url.join(URL(request.link, encoded=True))
        # The credentials go with it.
        if (link.scheme, link.host, link.port) != (self.url.scheme, self.url.host, self.url.port):
            raise CallError(f"{self.name} has its next page on another server.")
        return link.with_user(self.url.user).with_password(self.url.password) if self.url.user else link


async def _never_resend(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    # aiohttp repeats a GET, PUT or DELETE after these two errors, though the first may have landed.
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError from error


def _charset(response: aiohttp.ClientResponse) -> str:
    try:
        return response.get_encoding()
    except RuntimeError:  # It names none.
        return "utf-8"


async def _start_of_body(response: aiohttp.ClientResponse, limit: int) -> bytes:
    """The body, or enough of it to know that it is too large."""
    body = bytearray()
    while len(body) <= limit and (chunk := await response.content.read(limit)):
        body += chunk
    return bytes(body)


async def _explanation(response: aiohttp.ClientResponse) -> bytes:
    if response.content_type != "text/html":
        with suppress(aiohttp.ClientError, TimeoutError):
            async with asyncio.timeout(EXPLANATION_SECONDS):
                return await _start_of_body(response, MAX_BYTES)
    return b""
