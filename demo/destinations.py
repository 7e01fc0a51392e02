"""Starts the sample service that a playbook's demo/demo.yml names."""

import os
import secrets
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from demo.errors import DemoError
from demo.playbooks import read_demo
from demo.process import answers, child, free_port


@dataclass
class Destination:
    url: str
    token: str
    env: dict[str, str]  # What Signoff needs to reach it.


@asynccontextmanager
async def destination(
    playbook_folder: Path,
    database_url: str,
    signoff_api_url: str,
    signoff_api_token: str,
    log: Path | None = None,
) -> AsyncIterator[Destination]:
    service = read_demo(playbook_folder).service
    if service is None:
        raise DemoError(f"{playbook_folder / 'demo/demo.yml'} names no service.")
    port, token = free_port(), secrets.token_hex(24)
    url = f"http://127.0.0.1:{port}"
    env = {
        **os.environ,
        "PORT": str(port),
        "TOKEN": token,
        "DATABASE_URL": database_url,
        "SIGNOFF_API_URL": signoff_api_url,
        "SIGNOFF_API_TOKEN": signoff_api_token,
    }
    name = f"The {playbook_folder.name} playbook's service"
    script = (
        [str(playbook_folder / "demo" / service.run)]
        if service.run
        else ["-P", "-m", f"demo.{service.sample}"]
    )
    command = [sys.executable, *script]
    settings = {service.url_env: url, service.token_env: token}
    settings |= {service.database_env: database_url} if service.database_env else {}
    with tempfile.NamedTemporaryFile(prefix="signoff-", suffix=".log") as scratch:
        async with child(name, command, log or Path(scratch.name), env=env) as running:
            await running.until(lambda: answers(f"{url}/healthz"))
            yield Destination(url, token, settings)
