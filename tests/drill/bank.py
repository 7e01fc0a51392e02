"""The destination. It writes each request and effect to disk before it answers."""

import asyncio
import json
import sqlite3
import time
from collections import Counter
from functools import partial

from aiohttp import web
from aiohttp.test_utils import TestServer

from demo.slacksim.faults import Faults
from tests.drill.markers import marked


class Bank:
    """A fault's method is `read`, `look_up`, `pay` or `wire`."""

    def __init__(self, path):
        self.faults = Faults()
        self.deposits = Counter()
        self.in_flight = Counter()
        self._hidden = set()
        self._landing = set()
        self._db = sqlite3.connect(path, isolation_level=None)
        self._db.row_factory = sqlite3.Row
        self._db.executescript(
            "pragma journal_mode = wal; pragma synchronous = normal;"
            "create table record (at real, what text, operation text, body text, approvers text);"
            "create index by_operation on record (operation, what)"
        )

    async def __aenter__(self):
        app = web.Application()
        app.router.add_get("/accounts/{id}", self._read)
        app.router.add_get("/operations/{id}", self._look_up)
        app.router.add_post("/{playbook:pay|wire}", self._transfer)
        self._server = TestServer(app, host="127.0.0.1")
        await self._server.start_server(access_log=None)
        self.url = str(self._server.make_url(""))
        return self

    async def __aexit__(self, *_):
        for task in self._landing:
            task.cancel()
        await self._server.close()
        self._db.close()

    def record(self):
        """`what` is read, sent, effect, or a look-up's result: found, not_found or unreadable."""
        rows = self._db.execute("select * from record order by rowid")
        return [dict(row) | {"body": json.loads(row["body"])} for row in rows]

    def effect_of(self, operation):
        query = "select body from record where operation = ? and what = 'effect'"
        row = self._db.execute(query, [operation]).fetchone()
        return json.loads(row["body"]) if row else None

    def _write(self, what, operation, body=None, approvers=""):
        row = [time.time(), what, operation, json.dumps(body), approvers]
        self._db.execute("insert into record values (?, ?, ?, ?, ?)", row)

    async def _read(self, request):
        account = request.match_info["id"]
        self._write("read", None, account)
        if fault := self.faults.take("read", ""):
            return await _fail(request, fault)
        return web.json_response({"balance": 5000 + self.deposits[account], "remark": marked("evidence")})

    async def _look_up(self, request):
        operation = request.match_info["id"]
        if operation in self._hidden:
            self._write("unreadable", operation)
            return web.Response(status=503, text=marked("error"))
        if fault := self.faults.take("look_up", ""):
            self._write("unreadable", operation)
            return await _fail(request, fault)
        effect = self.effect_of(operation)
        self._write("found" if effect else "not_found", operation)
        return web.json_response(effect) if effect else web.Response(status=404)

    async def _transfer(self, request):
        playbook, operation = request.match_info["playbook"], request.headers["Signoff-Operation-Id"]
        body = await request.json()
        self._write("sent", operation, body, request.headers["Signoff-Approvers"])
        key = request.headers.get("Idempotency-Key") if playbook == "pay" else None
        commit = partial(self._commit, operation, body, key)
        fault = self.faults.take(playbook, "")
        if fault is None:
            commit()
            return web.json_response({})
        if fault.mode == "lie":
            return web.json_response({})
        if fault.mode in ("drop_after", "drop_after_and_hide", "delay"):
            commit()
        if fault.mode == "drop_after_and_hide":
            self._hidden.add(operation)
        if fault.mode == "land_late":
            self.in_flight[operation] += 1
            self._landing.add(asyncio.create_task(self._land(fault.seconds, operation, commit)))
        return await _fail(request, fault)

    def _commit(self, operation, body, key):
        if not (key and self.effect_of(key)):
            self._write("effect", operation, body)

    async def _land(self, seconds, operation, commit):
        await asyncio.sleep(seconds)
        commit()
        self.in_flight[operation] -= 1


async def _fail(request, fault):
    if fault.mode == "error":
        return web.Response(status=int(fault.error), text=marked("error"))
    if fault.mode == "delay":
        await asyncio.sleep(fault.seconds)
    if request.transport:
        request.transport.abort()
    return web.Response()
