"""Secrets and locks in a data folder."""

import asyncio
import fcntl
import os
import secrets
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from demo.errors import DemoError


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read, and that nobody sees half written."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
        draft.write(text)
    Path(draft.name).replace(path)


def kept_secret(path: Path) -> str:
    if not path.exists():
        write_private(path, secrets.token_hex(24))
    return path.read_text(encoding="utf-8")


@asynccontextmanager
async def locked(folder: Path, wait_seconds: float) -> AsyncIterator[int]:
    """Lock a folder. A child that inherits the descriptor holds the lock for as long as it lives."""
    descriptor = os.open(folder, os.O_RDONLY)
    deadline = time.monotonic() + wait_seconds
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise DemoError(
                        f"{folder} is in use by another demo. Stop that one, or choose another with --data."
                    ) from None
                await asyncio.sleep(0.1)
        yield descriptor
    finally:
        os.close(descriptor)
