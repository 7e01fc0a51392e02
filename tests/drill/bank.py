"""The destination's API. Each request and effect is on disk before it is answered."""

import asyncio
from collections import Counter
from functools import partial

from aiohttp import web

from demo.slacksim.faults import Faults
from tests.drill.books import ROLE
from tests.drill.gate import Gate
from tests.drill.markers import marked


def _if_paid(transfer):
    return [transfer] if transfer and transfer["status"] == "paid" else []


# What each look-up answers, given the transfer or None. Only the first has a 404.
LOOK_UPS = {
    "/operations/{operation}": lambda transfer: transfer,
    "/search": lambda transfer: {"results": [transfer] if transfer else []},
    "/page": lambda transfer: {"data": _if_paid(transfer), "has_more": False},
    "/list": _if_paid,
}


class Bank:
    """A fault's method is `read`, `look_up` or `send`. `quirks` has one for an account's next send.

    `undo_quirks` has one for its next undo, and `stubborn` the status that all its undos get.
    """

    def __init__(self, books):
        self.books = books
        self.faults = Faults()
        self.quirks, self.undo_quirks, self.stubborn = {}, {}, {}
        self.in_flight = Counter()
        self._last_sent = {}
        self._landing = set()

    async def __aenter__(self):
        app = web.Application()
        app.router.add_get("/accounts/{account}", self._read)
        app.router.add_get("/orders/{account}", self._order)
        for path, shape in LOOK_UPS.items():
            app.router.add_get(path, partial(self._search, shape))
        app.router.add_post("/transfers", self._transfer)
        app.router.add_get("/access/{account}", self._access)
        app.router.add_delete("/access/{account}", self._undo)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.gate = Gate(self._runner)
        await self.gate.open()
        return self

    async def __aexit__(self, *_):
        for task in self._landing:
            task.cancel()
        await self._runner.cleanup()

    async def _read(self, request):
        if fault := self.faults.take("read", ""):
            return await _fail(request, fault)
        balance = self.books.balances[request.match_info["account"]]
        return web.json_response({"balance": balance, "remark": marked("evidence")})

    async def _search(self, shape, request):
        operation = request.match_info.get("operation") or request.query["operation"]
        return await self._look_up(request, operation, shape(self.books.transfers.get(operation)))

    async def _order(self, request):
        account = request.match_info["account"]
        order = {"account": account, "state": "open", "refund": self.books.latest_transfer.get(account)}
        return await self._look_up(request, self._last_sent.get(account), order)

    async def _access(self, request):
        account = request.match_info["account"]
        answer = {"account": account, "is_there": account in self.books.access}
        return await self._look_up(request, self._last_sent.get(account), answer)

    async def _undo(self, request):
        account = request.match_info["account"]
        operation = request.headers["Signoff-Operation-Id"].removesuffix("-undo")
        self.books.write("undo", operation)
        if status := self.stubborn.get(account):
            return web.Response(status=status, text=marked("error"))
        fault = self.undo_quirks.pop(account, None)
        if fault is None or fault.mode == "drop_after":
            self.books.remove(operation, account)
        return web.Response(status=204) if fault is None else await _fail(request, fault)

    async def _look_up(self, request, operation, answer):
        if operation in self.books.hidden:
            self.books.write("unreadable", operation)
            return web.Response(status=503, text=marked("error"))
        if fault := self.faults.take("look_up", ""):
            self.books.write("unreadable", operation)
            return await _fail(request, fault)
        self.books.write("found" if self.books.took_effect(operation) else "not_found", operation)
        return web.Response(status=404) if answer is None else web.json_response(answer)

    async def _transfer(self, request):
        operation, body = request.headers["Signoff-Operation-Id"], await request.json()
        self.books.write("sent", operation, body, request.headers.get("Signoff-Approvers"))
        self._last_sent[body["account"]] = operation
        response = await self._handle(request, operation, body)
        if request.transport and not request.transport.is_closing():
            self.books.write("answered", operation, response.status)
        return response

    async def _handle(self, request, operation, body):
        has_key = "Idempotency-Key" in request.headers

        def enter(status):
            is_new = not (has_key and operation in self.books.transfers)
            if is_new:
                self.books.enter(operation, body, status)
            return is_new

        fault = self.quirks.pop(body["account"], None) or self.faults.take("send", "")
        if fault is None:
            enter("paid")
            return web.json_response({})
        if fault.mode == "lie":
            return web.json_response({})
        if fault.mode in ("pay_later", "fail_later"):
            if enter("pending"):
                status = "paid" if fault.mode == "pay_later" else "failed"
                self._later(fault.seconds, operation, partial(self.books.enter, operation, body, status))
            return web.json_response({"status": "pending"}, status=202)
        # With a key, Signoff would go on trying for longer than a drill lasts.
        # Access that can never be looked up again could not be seen to end, either.
        if fault.mode == "drop_after_and_hide" and not has_key and not body["account"].startswith(ROLE):
            self.books.hidden.add(operation)
        if fault.mode in ("drop_after", "drop_after_and_hide", "delay"):
            enter("paid")
        if fault.mode == "land_late":
            self._later(fault.seconds, operation, partial(enter, "paid"))
        return await _fail(request, fault)

    def _later(self, seconds, operation, do):
        async def land():
            await asyncio.sleep(seconds)
            do()
            self.in_flight[operation] -= 1

        self.in_flight[operation] += 1
        self._landing.add(asyncio.create_task(land()))


async def _fail(request, fault):
    if fault.mode == "error":
        return web.Response(status=int(fault.error), text=marked("error"))
    if fault.mode == "delay":
        await asyncio.sleep(fault.seconds)
    if request.transport:
        request.transport.abort()
    return web.Response()
