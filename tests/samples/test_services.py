import asyncio
import sys

import psycopg
import pytest
from temporalio.client import Client

from demo import builds, services
from demo.errors import DemoError
from demo.files import locked

OWNER = """
import asyncio, pathlib, sys
from demo import services

async def main(folder):
    async with services.postgres(folder, durable=False) as pg, services.temporal(folder) as temporal:
        print(pg.url, temporal.address, flush=True)
        await asyncio.Event().wait()

asyncio.run(main(pathlib.Path(sys.argv[1])))
"""


def execute(url, statement):
    with psycopg.connect(url) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchone() if cursor.description else None


@pytest.mark.long
async def test_servers_end_with_a_killed_parent_and_their_data_stays(tmp_path):
    folder = tmp_path / "my data 100%?"
    owner = await asyncio.create_subprocess_exec(sys.executable, "-c", OWNER, folder, stdout=-1)
    try:
        old_url, old_address = (await owner.stdout.readline()).decode().split()
        execute(old_url, "create table kept as select 'é' as word")
        await (await Client.connect(old_address)).start_workflow("Waiting", id="kept", task_queue="nobody")
    finally:
        owner.kill()
        await owner.wait()

    async with services.postgres(folder, durable=False) as pg, services.temporal(folder) as temporal:
        assert execute(pg.url, "select word, length(word) from kept") == ("é", 1)
        client = await Client.connect(temporal.address)
        assert (await client.get_workflow_handle("kept").describe()).status.name == "RUNNING"


async def test_the_extra_serves_a_machine_without_postgres_and_restarts(tmp_path, monkeypatch):
    monkeypatch.setattr(builds, "_machine_builds", list)
    async with services.postgres(tmp_path, durable=False) as pg:
        await pg.stop()
        with pytest.raises(psycopg.OperationalError):
            execute(pg.url, "select 1")
        await pg.start()
        assert execute(pg.url, "show max_connections") == ("200",)


async def test_a_folder_from_a_missing_version_is_refused(tmp_path):
    (tmp_path / "postgres/cluster").mkdir(parents=True)
    (tmp_path / "postgres/cluster/PG_VERSION").write_text("99\n")
    with pytest.raises(DemoError, match="made by Postgres 99"):
        async with services.postgres(tmp_path):
            pass


async def test_a_folder_in_use_is_refused(tmp_path):
    async with locked(tmp_path, 0):
        with pytest.raises(DemoError, match="in use"):
            async with locked(tmp_path, 0):
                pass


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems hand out ports in turn")
def test_a_port_is_not_handed_out_again_before_its_server_starts():
    assert len({services.free_port() for _ in range(600)}) == 600
