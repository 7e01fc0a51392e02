"""An agent's two calls, from the official client through `signoff mcp`."""

import time

import mcp

from benchmarks.figures import Failed, Json, Result, milliseconds
from benchmarks.rig import SIGNOFF, Rig, plain_environment, servers
from benchmarks.sizes import Sizes


async def measure(sizes: Sizes) -> Result:
    async with servers() as on, Rig(on, "signoff", sizes.latency_samples) as rig, rig.serving():
        env = plain_environment() | {"SIGNOFF_API_URL": rig.url, "SIGNOFF_API_TOKEN": rig.token}
        server = mcp.StdioServerParameters(command=SIGNOFF[0], args=[*SIGNOFF[1:], "mcp"], env=env)
        seconds: dict[str, list[float]] = {"request_approval": [], "get_decision": []}
        started = time.perf_counter()
        async with mcp.Client(server) as client:
            start_seconds = time.perf_counter() - started

            async def timed(tool: str, **arguments: object) -> Json:
                asked_at = time.perf_counter()
                result = await client.call_tool(tool, arguments)
                seconds[tool].append(time.perf_counter() - asked_at)
                if result.is_error:
                    raise Failed(f"{tool} failed: {result.content}")
                return dict(result.structured_content)

            for loan in rig.loans:
                filed = await timed(
                    "request_approval", playbook="loan", requester=loan.requester, input=loan.input
                )
                await rig.settle()
                await timed("get_decision", case_id=filed["id"], wait_seconds=0)
    taken = {tool: milliseconds(times) for tool, times in seconds.items()}
    return Result(
        {"mcp_request_ms": taken["request_approval"]["median"]}, {"start_seconds": start_seconds, "ms": taken}
    )
