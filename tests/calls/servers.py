import asyncio
import socket
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from demo.process import free_port
from tests.world import until

TOKEN = "payments-token-for-tests"
MCP_COMMAND = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]


@asynccontextmanager
async def mcp_over_http(folder):
    port = free_port()

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    process = await asyncio.create_subprocess_exec(*MCP_COMMAND, str(port), cwd=folder)
    try:
        await until(listening, "the MCP server")
        yield f"http://127.0.0.1:{port}/mcp"
    finally:
        process.kill()
        await process.wait()
