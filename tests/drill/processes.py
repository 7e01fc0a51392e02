"""Signoff as a process beside a test's `World`, with its log in a file."""

import os
import sys

from demo.process import child, free_port
from tests.world import ROOT, until

READY = b'"event": "ready"'


def is_ready(running):
    if running.process.poll() is not None:
        return False
    with running.log.open("rb") as log:
        log.seek(running.log_start)
        return READY in log.read(200_000)


async def serve(world, only=None, *, source=ROOT, python=("-m", "bot"), api=False):
    """With `api`, it is the process that the world's API calls go to."""
    port = world.env["SIGNOFF_PORT"] if api else str(free_port())
    command = [sys.executable, *python, "serve", *(["--only", only] if only else [])]
    env = os.environ | {"SIGNOFF_PORT": port, "PYTHONPATH": str(source)}
    running = await world.stack.enter_async_context(
        child("Signoff", command, world.folder / f"{port}.log", cwd=source, env=env)
    )
    world.stack.callback(running.process.kill)
    await until(lambda: is_ready(running), lambda: running.failure("to start"))
    return running


async def kill(*processes):
    for running in processes:
        running.process.kill()
    for running in processes:
        await running.exited()
