"""Logical decoding, by the statements in the docs, into a real subscriber."""

import re

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from bot.loops.retention import erase_old_content
from demo import services
from signoff.store.database import Database
from signoff.store.migrate import migrate
from tests.conftest import run_sql
from tests.world import ROOT, until

PUBLICATION = re.search(r"create publication .*?;", (ROOT / "docs/operating.md").read_text(), re.DOTALL)[0]


@pytest.fixture
async def database_url(tmp_path):
    async with services.postgres(tmp_path, durable=False) as server:
        await run_sql(server.url, "alter system set wal_level = logical")
        await server.stop()
        await server.start()
        await run_sql(server.url, "create database copy")
        for name in ("postgres", "copy"):
            await migrate(Database(make_conninfo(server.url, dbname=name), 1))
        yield server.url


async def contents(url, tables):
    async with await psycopg.AsyncConnection.connect(url) as connection:
        read = [await connection.execute(f"select t::text from {table} t order by 1") for table in tables]
        return [await cursor.fetchall() for cursor in read]


async def test_the_changes_alone_rebuild_the_tables(world):
    url, copy = world.database_url, make_conninfo(world.database_url, dbname="copy")
    await world.rows(PUBLICATION)
    for slot in ("copy", "peek"):
        await world.rows("select pg_create_logical_replication_slot(%s, 'pgoutput')", slot)
    options = "create_slot = false, copy_data = false"
    await run_sql(copy, f"create subscription copy connection '{url}' publication signoff with ({options})")
    world.env["SIGNOFF_RETENTION_DAYS"] = "1"
    await world.start()
    kept, erased = await world.in_review(), await world.in_review()
    await kept.add_facts(note="More")
    await kept.approve(round=2)
    await erased.approve()
    await kept.reaches(status="approved")
    await erased.reaches(status="approved")
    await world.quiet()
    await world.rows(
        "update cases set closed_at = '2020-01-01', counted = true where number = %s", erased.number
    )
    await erase_old_content(world.signoff)
    await world.stop()

    tables = [row["tablename"] for row in await world.rows("select tablename from pg_publication_tables")]
    expected = await contents(url, tables)

    async def caught_up():
        return await contents(copy, tables) == expected

    await until(caught_up, "the subscriber")
    changes = await world.rows(
        "select data from pg_logical_slot_peek_binary_changes("
        "'peek', null, null, 'proto_version', '1', 'publication_names', 'signoff')"
    )
    # "O" marks an update that carries the whole old row.
    assert {row["data"][5:6] for row in changes if row["data"][:1] == b"U"} == {b"O"}
    full = await world.rows("select relname from pg_class where relreplident = 'f'")
    assert {row["relname"] for row in full} == set(tables)
    assert not await world.rows(
        "select relname from pg_class c where relkind = 'r' and relnamespace = 'public'::regnamespace and ("
        "not exists (select from pg_index where indrelid = c.oid and indisprimary) or relreplident = 'f' "
        "and exists (select from pg_attribute where attrelid = c.oid and attgenerated <> ''))"
    )
