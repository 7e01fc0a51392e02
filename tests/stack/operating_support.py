"""Running commands as an operator does."""

import asyncio
import os
import sys
from asyncio.subprocess import PIPE

from demo.builds import postgres_programs
from tests.world import ROOT


async def run(*command, cwd=ROOT, **env):
    """The exit code, output and errors."""
    process = await asyncio.create_subprocess_exec(
        *command, cwd=cwd, env=os.environ | env, stdout=PIPE, stderr=PIPE
    )
    output, errors = await process.communicate()
    return process.returncode, output.decode(), errors.decode()


async def signoff(*arguments, **env):
    return await run(sys.executable, "-m", "bot", *arguments, **env)


async def postgres_tool(name, url, *options):
    async with postgres_programs(None) as programs:
        code, output, errors = await run(programs / name, "--dbname", url, *options)
    assert code == 0, errors
    return output
