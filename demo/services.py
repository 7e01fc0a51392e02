"""A real Postgres and a real Temporal dev server on loopback, for the demo and the tests."""

import os
import shutil
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import psycopg
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.service import RPCError

from demo.builds import postgres_account, postgres_programs, temporal_program
from demo.files import kept_secret, locked
from demo.process import Child, child, free_port

__all__ = ["Postgres", "Temporal", "free_port", "postgres", "temporal"]

# Long enough for the server of a killed parent to end and release its folder.
_LEFTOVER_SECONDS = 6


class Postgres:
    child: Child

    def __init__(self, home: Path, home_descriptor: int, programs: Path, port: int, durable: bool) -> None:
        self.url = f"postgresql://postgres:{kept_secret(home / 'password')}@127.0.0.1:{port}/postgres"
        self._home = home
        self._home_descriptor = home_descriptor
        self._programs = programs
        self._account = postgres_account()
        # Through the open descriptor, another user reaches the folder without entering those above it.
        borrowed = self._account and sys.platform == "linux"
        self._home_for_server = Path(f"/proc/self/fd/{home_descriptor}") if borrowed else home
        self._durable = durable
        self._port = port
        self._running = AsyncExitStack()

    async def start(self) -> None:
        if not (self._home / "cluster").exists():
            await self._create_cluster()
        # The folder's lock proves that no server runs here, whichever process has that id by now.
        (self._home / "cluster/postmaster.pid").unlink(missing_ok=True)
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self._port,
            "unix_socket_directories": "",
            "max_connections": 200,
            "fsync": "on" if self._durable else "off",
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        server = self._run("postgres", "-D", self._home_for_server / "cluster", *options)
        self.child = await self._running.enter_async_context(server)
        await self.child.until(self._accepts_connections)

    async def stop(self) -> None:
        await self._running.aclose()

    async def _create_cluster(self) -> None:
        """Build under another name, so that an interrupted start leaves no half-made cluster."""
        shutil.rmtree(self._home / "draft", ignore_errors=True)
        if self._account:
            for path in (self._home, self._home / "password"):
                os.chown(path, self._account["user"], self._account["group"])
        async with self._run(
            "initdb",
            f"--pgdata={self._home_for_server / 'draft'}",
            f"--pwfile={self._home_for_server / 'password'}",
            *("--username=postgres", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"),
            *([] if self._durable else ["--no-sync"]),
        ) as initdb:
            if await initdb.exited() != 0:
                raise initdb.failure("could not create its database")
        (self._home / "draft").rename(self._home / "cluster")

    def _run(self, program: str, *arguments: str | Path) -> AbstractAsyncContextManager[Child]:
        return child(
            "Postgres",
            [self._programs / program, *arguments],
            self._home.parent / "postgres.log",
            stop_signal=signal.SIGINT,  # SIGTERM would wait for every client to leave.
            cwd="/",
            env={"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
            pass_fds=[self._home_descriptor],
            **self._account,
        )

    async def _accepts_connections(self) -> bool:
        try:
            async with await psycopg.AsyncConnection.connect(self.url, connect_timeout=2):
                return True
        except psycopg.OperationalError:
            return False


@asynccontextmanager
async def postgres(data_dir: Path, port: int = 0, durable: bool = True) -> AsyncIterator[Postgres]:
    home = data_dir.resolve() / "postgres"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    made_by = home / "cluster/PG_VERSION"
    major = int(made_by.read_text()) if made_by.exists() else None
    async with locked(home, _LEFTOVER_SECONDS) as descriptor, postgres_programs(major) as programs:
        server = Postgres(home, descriptor, programs, port or free_port(), durable)
        try:
            await server.start()
            yield server
        finally:
            await server.stop()


@dataclass
class Temporal:
    address: str
    child: Child

    async def has_namespace(self) -> bool:
        try:
            client = await Client.connect(self.address)
            await client.workflow_service.describe_namespace(
                DescribeNamespaceRequest(namespace="default"), timeout=timedelta(seconds=2)
            )
        except (RuntimeError, RPCError):
            return False
        return True


@asynccontextmanager
async def temporal(
    data_dir: Path | None, time_skipping: bool = False, port: int = 0, tuning: Sequence[str] = ()
) -> AsyncIterator[Temporal]:
    """With no folder, workflows are kept in memory. `tuning` is more dynamic config, as KEY=VALUE."""
    settings = ["history.transferProcessorMaxPollRPS=1000", "system.enableActivityEagerExecution=true"]
    settings += tuning
    if time_skipping:
        # Without the second, each skipped timer still takes a second.
        settings += ["frontend.WorkflowTimeSkippingEnabled=true", 'history.timerProcessorMaxTimeShift="20ms"']
    async with AsyncExitStack() as stack:
        folder = data_dir or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="signoff-")))
        home = folder.resolve() / "temporal"
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = await stack.enter_async_context(locked(home, _LEFTOVER_SECONDS))
        port = port or free_port()
        command = [temporal_program(), "server", "start-dev", "--headless", "--ip=127.0.0.1"]
        command += [f"--port={port}", *(f"--dynamic-config-value={setting}" for setting in settings)]
        if data_dir:
            # Relative, because the name becomes part of a URL.
            command += ["--db-filename=temporal.db", "--sqlite-pragma=journal_mode=WAL"]
        env = {name: value for name, value in os.environ.items() if not name.startswith("TEMPORAL_")}
        running = await stack.enter_async_context(
            child("Temporal", command, home.parent / "temporal.log", cwd=home, env=env, pass_fds=[descriptor])
        )
        server = Temporal(f"127.0.0.1:{port}", running)
        await running.until(server.has_namespace)
        yield server
