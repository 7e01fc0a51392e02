"""Calls one tool of an MCP server, over stdio or HTTP. Each call has a connection of its own."""

import json
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, TextContent

from signoff.calls.connections import setting
from signoff.calls.errors import CallError, NotSent
from signoff.playbook.calls import Call
from signoff.playbook.connections import Connection
from signoff.playbook.values import MAX_BYTES_TO_SELECT_FROM, Json


async def call_tool(
    folder: Path, connection: Connection, headers: dict[str, str], call: Call, arguments: Mapping[str, Json]
) -> CallToolResult:
    if call.tool is None or call.tool not in connection.allow:
        raise NotSent(f"The connection {call.mcp} doesn't allow the tool {call.tool}.")
    sent, result, refusal = False, None, None
    try:
        async with _connected(folder, connection, headers) as client:
            sent = True
            try:
                result = await client.call_tool(call.tool, dict(arguments))
            except MCPError as error:
                refusal = error
    except NotSent:
        raise
    except Exception:
        # The transport's own words can quote the URL. A failure while closing leaves the result good.
        if not sent:
            raise NotSent(f"{call.mcp} can't be reached, or doesn't speak MCP.", permanent=False) from None
    if result is None:
        raise CallError(f"{call.source} failed: {refusal or 'it gave no complete answer.'}", permanent=False)
    if result.is_error:
        raise CallError(f"{call.source} failed: {_text(result)}", permanent=True)
    return result


def value_of(result: CallToolResult) -> object:
    """The structured result, else the text as JSON, else the text. With none of these, None."""
    structured = result.structured_content
    if structured is not None:
        # Servers wrap a result that is not an object in this way.
        wrapped = isinstance(structured, dict) and list(structured) == ["result"]
        return structured["result"] if wrapped else structured
    text = _text(result)
    try:
        return json.loads(text) if len(text) <= MAX_BYTES_TO_SELECT_FROM else text
    except (ValueError, RecursionError):
        return text or None


@asynccontextmanager
async def _connected(folder: Path, connection: Connection, headers: dict[str, str]) -> AsyncIterator[Client]:
    if connection.command:
        program, *arguments = connection.command
        env = {name: setting(name) for name in connection.env}
        server = StdioServerParameters(command=program, args=arguments, env=env, cwd=folder)
        # What a server prints can hold its secrets, so it stays out of the log.
        with tempfile.TemporaryFile("w") as unread:
            async with Client(stdio_client(server, unread), validate_tool_results=False) as client:
                yield client
    else:
        url = setting(connection.url_env)
        async with (
            httpx2.AsyncClient(headers=headers, timeout=None) as http,
            Client(streamable_http_client(url, http_client=http), validate_tool_results=False) as client,
        ):
            yield client


def _text(result: CallToolResult) -> str:
    return "\n".join(block.text for block in result.content if isinstance(block, TextContent))
