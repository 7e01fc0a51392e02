"""A shop that takes refunds over HTTP, can fail in set ways, and the playbook that talks to it."""

import asyncio
from collections import Counter, defaultdict

from aiohttp import web
from aiohttp.test_utils import TestServer


def refund_playbook():
    return {
        "format": 1,
        "title": "Customer refund",
        "prefix": "REFUND",
        "form": {
            "order_id": {"type": "text", "label": "Order"},
            "amount": {"type": "money", "min": 1, "editable": True},
            "region": {"type": "choice", "options": ["north", "south"], "required": False},
        },
        "key": ["order_id", "amount"],
        "connections": {"shop": {"url_env": "SHOP_URL"}},
        "evidence": {"order": {"http": "shop", "get": "/orders/${request.order_id}"}},
        "thresholds": {"csv": "thresholds.csv", "row": "${request.region}", "default_row": "north"},
        "rules": {
            "Amount": {"value": "${request.amount}", "decline_above": "${order.refundable}"},
            "Days since order": {"value": "${order.age_days}", "refer_above": "${threshold.usual_days}"},
        },
        "review": {
            "channel": "#refunds",
            "stages": [
                {"reviewers": ["@agents"]},
                {"reviewers": ["@finance"], "when": "${request.amount > 500}"},
            ],
            "override": ["@finance"],
            "expire_after": "2d",
            "quiet_period": "0s",
        },
        "action": {
            "label": "Refund order ${request.order_id}",
            "with": {
                "order_id": "${request.order_id}",
                "amount": "${request.amount}",
                "expected_revision": "${order.revision}",
            },
            "run": {
                "http": "shop",
                "post": "/refunds",
                "idempotency_header": "Idempotency-Key",
                "timeout": "2s",
            },
            "look_up": {"http": "shop", "get": "/refunds/${operation_id}"},
            "delivered_when": "${found.amount == action.amount}",
        },
    }


THRESHOLDS = "region,usual_days,unused\nnorth,30,1\nsouth,20,1\n"


class Shop:
    """`faults` are used up one a POST: drop_before, drop_after, late, lie, pending, or a status.

    `refunds` are those that were paid. `GET /refunds` searches, and `page` wraps what it finds.
    """

    def __init__(self):
        self.orders = defaultdict(lambda: {"refundable": 1000, "age_days": 5, "revision": 1})
        self.refunds = []
        self.faults = []
        self.read_faults = []
        self.look_up_faults = []
        self.reads = Counter()
        self.requests = []
        self.late = []
        self.unpaid = []
        self.refusal = "The shop says no."
        self.page = list
        self.may_answer_reads = asyncio.Event()
        self.may_answer_posts = asyncio.Event()
        self.may_answer_reads.set()
        self.may_answer_posts.set()

    async def __aenter__(self):
        await self._listen(None)
        return self

    async def _listen(self, port):
        app = web.Application()
        app.router.add_get("/orders/{id}", self._order)
        app.router.add_post("/refunds", self._refund)
        app.router.add_get("/refunds/{id}", self._look_up)
        app.router.add_get("/refunds", self._search)
        self._server = TestServer(app, port=port)
        await self._server.start_server()
        self.url = str(self._server.make_url(""))
        self._port = self._server.port

    async def __aexit__(self, *_):
        self.may_answer_reads.set()
        self.may_answer_posts.set()
        await self._server.close()

    @property
    def posts(self):
        return self.requests.count("POST")

    def land_late(self):
        self.refunds += self.late
        self.late = []

    def finish_pending(self, status="succeeded"):
        for refund in [one for one in self.unpaid if one["status"] == "pending"]:
            refund["status"] = status
            if status == "succeeded":
                self.unpaid.remove(refund)
                self.refunds.append(refund)

    async def go_down(self):
        await self._server.close()

    async def come_back(self):
        await self._listen(self._port)

    async def _order(self, request):
        self.reads[request.match_info["id"]] += 1
        await self.may_answer_reads.wait()
        if self.read_faults:
            return web.Response(status=self.read_faults.pop(0))
        return web.json_response(self.orders[request.match_info["id"]])

    async def _refund(self, request):
        self.requests.append("POST")
        refund = await request.json() | {"id": request.headers["Signoff-Operation-Id"]}
        await self.may_answer_posts.wait()
        fault = self.faults.pop(0) if self.faults else None
        if isinstance(fault, int):
            return web.Response(status=fault, text=self.refusal)
        repeated = "Idempotency-Key" in request.headers and self._find(refund["id"])
        if fault == "pending" and not repeated:
            self.unpaid.append(refund | {"status": "pending"})
            return web.json_response({"status": "pending"}, status=202)
        if fault == "late":
            self.late.append(refund)
        elif fault not in ("drop_before", "lie") and not repeated:
            order = self.orders[refund["order_id"]]
            if refund.get("expected_revision", order["revision"]) != order["revision"]:
                return web.Response(status=409)
            order["revision"] += 1
            self.refunds.append(refund)
        if fault in ("drop_before", "drop_after", "late"):
            request.transport.abort()
        return web.json_response({})

    async def _look_up(self, request):
        self.requests.append("GET")
        if self.look_up_faults:
            return web.Response(status=self.look_up_faults.pop(0))
        found = self._find(request.match_info["id"])
        return web.json_response(found) if found else web.Response(status=404)

    async def _search(self, request):
        self.requests.append("GET")
        order_id = request.query["order_id"]
        found = [one for one in self.refunds + self.unpaid if one["order_id"] == order_id]
        return web.json_response(self.page(found[::-1]))

    def _find(self, operation_id):
        return next((one for one in self.refunds + self.unpaid if one["id"] == operation_id), None)
