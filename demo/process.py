"""Child processes that log to a file and never outlive their parent."""

import asyncio
import os
import signal
import socket
import subprocess
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp

from demo.errors import DemoError

START_SECONDS = 90
STOP_SECONDS = 20
POLL_SECONDS = 0.05

# Standard input is a pipe that only the parent writes to, so it closes however the parent dies. A watcher
# in the child's process group then ends the group. Unlike PR_SET_PDEATHSIG, this also works on macOS.
_WATCH_PARENT = """
stop=$1; shift
(exec 3<&0; (trap '' "$stop"; read -r _ <&3; kill -s "$stop" 0; sleep 2; kill -s KILL 0) &)
exec "$@" </dev/null
"""


def free_port() -> int:
    """A closed connection lingers on it, so that for a minute the system gives it to nobody else."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return int(probe.getsockname()[1])


async def answers(url: str) -> bool:
    try:
        async with aiohttp.request("GET", url, timeout=aiohttp.ClientTimeout(total=2)) as response:
            return response.status == 200
    except (aiohttp.ClientError, TimeoutError):
        return False


@dataclass
class Child:
    name: str
    process: subprocess.Popen[bytes]
    log: Path
    log_start: int

    async def exited(self) -> int:
        while self.process.poll() is None:
            await asyncio.sleep(POLL_SECONDS)
        return self.process.returncode

    async def until(self, is_ready: Callable[[], Awaitable[bool]]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not await is_ready():
            if self.process.poll() is not None:
                raise self.failure("could not start")
            if time.monotonic() > deadline:
                raise self.failure(f"was not ready after {START_SECONDS} seconds")
            await asyncio.sleep(POLL_SECONDS)

    def failure(self, what: str) -> DemoError:
        lines = self.log.read_bytes()[self.log_start :].decode(errors="replace").splitlines()
        return DemoError("\n".join([f"{self.name} {what}. The end of {self.log}:", *lines[-20:]]))


@asynccontextmanager
async def child(
    name: str,
    command: Sequence[str | Path],
    log: Path,
    stop_signal: signal.Signals = signal.SIGTERM,
    **popen_options: Any,
) -> AsyncIterator[Child]:
    """Run a command in its own session, so that Ctrl-C reaches only the parent, which stops it in turn."""
    with log.open("ab") as output:
        log_start = output.tell()
        process = subprocess.Popen(  # noqa: ASYNC220
            ["/bin/sh", "-c", _WATCH_PARENT, name, stop_signal.name.removeprefix("SIG"), *command],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **popen_options,
        )
    running = Child(name, process, log, log_start)
    with process:
        try:
            yield running
        finally:
            try:
                process.send_signal(stop_signal)
                with suppress(TimeoutError):
                    await asyncio.wait_for(running.exited(), STOP_SECONDS)
            finally:
                # macOS answers EPERM for a group that has only zombies left.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
