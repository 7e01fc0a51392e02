"""An MCP server for the tests. Run as a script it speaks stdio, and with a port, HTTP."""

import asyncio
import json
import os
import sys
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("billing", log_level="ERROR")


@server.tool()
def customer(id: str) -> dict[str, object]:
    if id == "nobody":
        raise ToolError("There is no such customer.")
    return {"id": id, "credit": 50}


@server.tool()
def surroundings(context: Context) -> dict[str, str | None]:
    print("The key is", os.environ.get("BILLING"), file=sys.stderr)
    return {
        "given": os.environ.get("BILLING"),
        "other": os.environ.get("NOT_PASSED_ON"),
        "header": (context.headers or {}).get("authorization"),
    }


@server.tool()
async def hang() -> str:
    await asyncio.Event().wait()


@server.tool()
def flood() -> str:
    return "x" * 300_000


@server.tool()
def give_credit(id: str, amount: float) -> str:
    Path(f"credit-{id}.json").write_text(json.dumps({"amount": amount}))
    return "done"


@server.tool()
def find_credit(id: str, amount: float) -> dict[str, float] | None:
    path = Path(f"credit-{id}.json")
    return json.loads(path.read_text()) if path.exists() else None


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
