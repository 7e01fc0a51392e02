import asyncio

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from signoff.calls.errors import CallError
from signoff.playbook.calls import Call
from signoff.playbook.schema import Action
from tests.unit.playbook.samples import REFUND, operation

ORDER = REFUND.spec.evidence["order"]


@pytest.fixture(scope="module")
def shop_url(postgres):
    with psycopg.connect(postgres.url, autocommit=True) as server:
        server.execute("create database calls_shop")
        url = make_conninfo(postgres.url, dbname="calls_shop")
        with psycopg.connect(url) as shop:
            shop.execute("""
                create table orders (id text, total numeric, refunded numeric, placed_on date, revision int);
                insert into orders values ('A-1', 100.50, 20, current_date - 3, 7);
                create function wipe() returns void language sql as 'delete from orders';
            """)
        yield url
        server.execute("drop database calls_shop with (force)")


@pytest.fixture(autouse=True)
def shop(shop_url, monkeypatch):
    monkeypatch.setenv("SHOP_DATABASE_URL", shop_url)


async def test_one_row_for_many_callers(caller):
    rows = await asyncio.gather(*(caller.read(REFUND, ORDER, {"id": "A-1"}, {}) for _ in range(12)))
    assert rows == [{"refundable": 80.5, "age_days": 3, "revision": 7}] * 12


async def test_a_value_stays_a_value(caller):
    with pytest.raises(CallError, match="no such row"):
        await caller.read(REFUND, ORDER, {"id": "' or true --"}, {})


async def test_colons_and_percent_signs(caller):
    call = Call(sql="shop", rows="select :n::int % 4 as n, ':n 5%' as text -- it's :other\n from orders;")
    assert await caller.read(REFUND, call, {"n": 7}, {}) == [{"n": 3, "text": ":n 5%"}]


@pytest.mark.parametrize(
    "query", ["delete from orders returning id", "select wipe()", "select 1; commit; delete from orders"]
)
async def test_nothing_is_written(caller, query):
    with pytest.raises(CallError) as caught:
        await caller.read(REFUND, Call(sql="shop", rows=query), {}, {})
    assert caught.value.permanent
    assert await caller.read(REFUND, Call(sql="shop", row="select count(*) from orders"), {}, {}) == {
        "count": 1
    }


@pytest.mark.parametrize(
    ("query", "message", "permanent"),
    [
        ({"row": "select generate_series(1, 2)"}, "several rows", True),
        ({"rows": "select generate_series(1, 100000000)"}, "over 1,000 rows", True),
        ({"row": "select nothing"}, 'column "nothing" does not exist', True),
        ({"row": "select pg_sleep(60)", "timeout": "200ms"}, "no answer|timeout", False),
    ],
)
async def test_failures(caller, query, message, permanent):
    with pytest.raises(CallError, match=message) as caught:
        await caller.read(REFUND, Call(sql="shop", **query), {}, {})
    assert caught.value.permanent is permanent


async def test_a_database_that_is_down_is_transient(caller, monkeypatch, tmp_path):
    monkeypatch.setenv("SHOP_DATABASE_URL", make_conninfo(host=str(tmp_path)))
    with pytest.raises(CallError, match="can't be reached") as caught:
        await caller.read(REFUND, ORDER, {"id": "A-1"}, {})
    assert not caught.value.permanent


@pytest.mark.parametrize(
    "query",
    [
        {"row": "select revision from orders where id = :operation_id"},
        {"rows": "select revision from orders where id = :operation_id"},
        {"row": "select count(*), max(revision) from orders where id = :operation_id"},
    ],
)
async def test_look_up(caller, query):
    action = Action(label="Refund", look_up=Call(sql="shop", **query))
    assert (await caller.look_up(REFUND, action, operation({}, "A-1"))).seen == "delivered"
    assert (await caller.look_up(REFUND, action, operation({}, "A-2"))).seen == "not_found"
