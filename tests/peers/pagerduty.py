"""Our own stand-in for PagerDuty's `GET /oncalls`. No server by others keeps who is on call."""

from contextlib import asynccontextmanager

from aiohttp import web

from demo.process import free_port

TOKEN, POLICY = "a-pagerduty-token", "PREPLACE"
ACCEPT = "application/vnd.pagerduty+json;version=2"


class PagerDuty:
    def __init__(self, port):
        self.url, self.is_down = f"http://127.0.0.1:{port}", False
        self.shifts, self.queries = [], []

    def put_on_call(self, email, policy=POLICY, level=1):
        self.shifts.append((email, policy, level))

    async def on_calls(self, request):
        query = request.query
        self.queries.append(query)
        if self.is_down:
            raise web.HTTPServiceUnavailable
        if request.headers.get("Authorization") != f"Token token={TOKEN}":
            raise web.HTTPUnauthorized
        if request.headers.getall("Accept", []) != [ACCEPT]:
            raise web.HTTPNotAcceptable
        policies = query.getall("escalation_policy_ids[]", [])
        with_users = "users" in query.getall("include[]", [])
        found = [
            {
                "escalation_policy": {"id": policy, "summary": f"Policy {policy}"},
                "escalation_level": level,
                "user": {"id": f"PUSER{number}"} | ({"email": email} if with_users and email else {}),
            }
            for number, (email, policy, level) in enumerate(self.shifts)
            if policy in policies or not policies
        ]
        offset, limit = int(query.get("offset", 0)), min(int(query.get("limit", 25)), 100)
        page, rest = found[offset : offset + limit], found[offset + limit :]
        return web.json_response({"oncalls": page, "offset": offset, "limit": limit, "more": bool(rest)})


@asynccontextmanager
async def pagerduty():
    service, app = PagerDuty(port := free_port()), web.Application()
    app.router.add_get("/oncalls", service.on_calls)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", port).start()
        yield service
    finally:
        await runner.cleanup()
