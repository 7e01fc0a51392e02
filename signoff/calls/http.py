"""HTTP calls. A value can fill its own place in a URL and change nothing else."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from urllib.parse import quote

import aiohttp
from yarl import URL

from signoff.calls.connections import setting
from signoff.calls.errors import CallError, NotFound, NotSent
from signoff.playbook.expressions import Expression, Facts, parts
from signoff.playbook.schema import Call, Connection
from signoff.playbook.values import MAX_BYTES, TOO_LARGE, Json, NotPlain, as_text

EXPLANATION_SECONDS = 2


def open_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        # A kept connection that the server has just closed would leave an action's outcome unknown.
        connector=aiohttp.TCPConnector(force_close=True, limit=0),
        cookie_jar=aiohttp.DummyCookieJar(),
        middlewares=[_never_resend],
    )


@dataclass(frozen=True)
class Request:
    """One HTTP call. `scope` is what its path sees."""

    session: aiohttp.ClientSession
    connection: Connection
    call: Call
    scope: Facts

    async def get(self, query: Mapping[str, Json]) -> object:
        pairs = [
            (name, as_text(item))
            for name, value in query.items()
            for item in (value if isinstance(value, list) else [value])
        ]
        url = self._url().extend_query(pairs)
        async with self._send(url, headers={}, body=None) as response:
            status = response.status
            if not 200 <= status < 300:
                reason = await _explanation(response)
                message = f"{self.call.http} answered {status}" + (f": {reason}" if reason else ".")
                if status == 404:
                    raise NotFound(message)
                raise CallError(message, permanent=status not in (408, 429) and status < 500)
            body = await _start_of_body(response)
        if len(body) > MAX_BYTES:
            raise NotPlain(TOO_LARGE)
        if not body.strip():
            raise NotFound(f"{self.call.http} answered {status}, with an empty body.")
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            raise NotPlain("it is not JSON, or is nested too deep") from None

    async def write(self, headers: dict[str, str], body: Json) -> tuple[int, str]:
        """Sends one request. Returns the status, and the start of the body."""
        async with self._send(self._url(), headers, body) as response:
            return response.status, await _explanation(response)

    @asynccontextmanager
    async def _send(
        self, url: URL, headers: dict[str, str], body: Json
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        connection, call = self.connection, self.call
        headers = {"Accept": "application/json", **headers}
        if connection.token_env:
            token = setting(connection.token_env)
            if not token.isprintable() or url.user:
                raise NotSent(f"{connection.token_env} must be one line, and its URL must hold no user name.")
            headers["Authorization"] = f"Bearer {token}"
        # Before the call's own timeout, which can't tell whether the request had left.
        timeout = aiohttp.ClientTimeout(connect=call.timeout.total_seconds() * 0.8)
        try:
            async with self.session.request(
                call.method, url, headers=headers, json=body, allow_redirects=False, timeout=timeout
            ) as response:
                yield response
        except aiohttp.ClientSSLError:
            raise NotSent(f"The TLS connection to {call.http} failed.", permanent=False) from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
            raise NotSent(f"{call.http} can't be reached.", permanent=False) from None
        except aiohttp.ClientError:
            raise CallError(f"{call.http} gave no complete answer.", permanent=False) from None

    def _url(self) -> URL:
        try:
            base = URL(setting(self.connection.url_env))
        except ValueError:
            base = URL()
        if base.scheme not in ("http", "https") or not base.host or base.query_string or base.fragment:
            raise NotSent(f"{self.connection.url_env} is not an http or https URL without a query.")
        path = ""
        for part in parts(self.call.path):
            if isinstance(part, str):
                path += quote(part, safe="/?&=%:@,;+$!*'()")
            else:
                path += quote(_url_value(part, self.scope, in_query="?" in path), safe="")
        return URL(str(base).rstrip("/") + path, encoded=True)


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


def _url_value(expression: Expression, scope: Facts, *, in_query: bool) -> str:
    value = expression.value(scope)
    if value is None:
        raise NotSent(f"{expression.source} is unknown.")
    text = as_text(value)
    # Some proxies decode %2F before they resolve dots, so dots between slashes are refused too.
    climbs = {".", ".."} & set(text.replace("\\", "/").split("/"))
    if isinstance(value, list | dict) or (not in_query and (not text or climbs)):
        raise NotSent(f"{expression.source} is '{text}', which can't be part of a URL.")
    return text


async def _start_of_body(response: aiohttp.ClientResponse) -> bytes:
    """The body, or enough of it to know that it is too large."""
    body = b""
    while len(body) <= MAX_BYTES and (chunk := await response.content.read(MAX_BYTES)):
        body += chunk
    return body


async def _explanation(response: aiohttp.ClientResponse) -> str:
    """The status stands without it."""
    if response.content_type != "text/html":
        with suppress(aiohttp.ClientError, TimeoutError):
            async with asyncio.timeout(EXPLANATION_SECONDS):
                return (await _start_of_body(response)).decode(errors="replace").strip()
    return ""
