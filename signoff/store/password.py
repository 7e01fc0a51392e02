"""A database password that a command prints, for servers whose tokens expire."""

import asyncio
import os
import signal
import subprocess
import time
from contextlib import suppress

import psycopg

TIMEOUT_SECONDS = 20
# A burst of connections shares one run. No longer, because the token's remaining life is unknown.
REUSE_SECONDS = 3


class NoPassword(psycopg.OperationalError):
    """Says nothing of the command or its output, since either can hold a secret."""


class PasswordCommand:
    def __init__(self, command: str) -> None:
        self._command = command
        self._running = asyncio.Lock()
        self._password, self._good_until = "", 0.0

    async def password(self) -> str:
        async with self._running:
            if time.monotonic() >= self._good_until:
                self._password = await self._run()
                self._good_until = time.monotonic() + REUSE_SECONDS
            return self._password

    async def _run(self) -> str:
        process = await asyncio.create_subprocess_shell(
            self._command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            output, _ = await asyncio.wait_for(process.communicate(), TIMEOUT_SECONDS)
        except (TimeoutError, asyncio.CancelledError) as error:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
            if isinstance(error, TimeoutError):
                raise NoPassword(f"it gave no answer in {TIMEOUT_SECONDS} seconds.") from None
            raise
        if process.returncode:
            raise NoPassword(f"it ended with exit code {process.returncode}.")
        lines = output.decode(errors="replace").strip("\r\n").splitlines()
        if len(lines) != 1:
            raise NoPassword(f"it must print the password alone, and printed {len(lines)} lines.")
        return lines[0]
