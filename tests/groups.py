"""A directory of groups that can fail in set ways, and the playbook that grants from it for a time."""

from aiohttp import web
from aiohttp.test_utils import TestServer

MEMBER = "/groups/${action.group}/users/${action.user}"


def grant_playbook():
    return {
        "format": 1,
        "title": "Timed access",
        "prefix": "REFUND",
        "form": {
            "group": {"type": "choice", "options": ["prod", "logs"], "default": "prod"},
            "duration": {"type": "duration", "max": "8h", "default": "1h", "editable": True},
        },
        "connections": {"groups": {"url_env": "GROUPS_URL"}},
        "review": {"channel": "#refunds", "stages": [{"reviewers": ["@agents"]}], "quiet_period": "0s"},
        "action": {
            "label": "Add ${requester.id} to ${request.group}",
            "with": {"user": "${requester.id}", "group": "${request.group}"},
            "run": {"http": "groups", "put": MEMBER, "body": "none", "timeout": "2s"},
            "look_up": {
                "http": "groups",
                "get": "/users/${action.user}/groups",
                "select": "${result.filter(g, g.id == action.group)}",
            },
        },
        "undo": {
            "after": "${request.duration}",
            "label": "Remove ${requester.id} from ${request.group}",
            "run": {"http": "groups", "delete": MEMBER, "timeout": "2s"},
        },
    }


class Groups:
    """`faults` has, for each verb, what its next requests meet: a status, drop_before, drop_after or lie."""

    def __init__(self):
        self.members = set()
        self.faults = {"PUT": [], "DELETE": [], "GET": []}
        self.writes = []

    async def __aenter__(self):
        app = web.Application()
        app.router.add_route("*", "/groups/{group}/users/{user}", self._write)
        app.router.add_get("/users/{user}/groups", self._read)
        self._server = TestServer(app)
        await self._server.start_server()
        self.url = str(self._server.make_url(""))
        return self

    async def __aexit__(self, *_):
        await self._server.close()

    def _fault(self, request):
        faults = self.faults[request.method]
        return faults.pop(0) if faults else None

    async def _write(self, request):
        self.writes.append(request.method)
        member, fault = (request.match_info["user"], request.match_info["group"]), self._fault(request)
        if isinstance(fault, int):
            return web.Response(status=fault, text="The directory says no.")
        if fault in (None, "drop_after"):
            (self.members.add if request.method == "PUT" else self.members.discard)(member)
        if fault in ("drop_before", "drop_after"):
            request.transport.abort()
        return web.Response(status=204)

    async def _read(self, request):
        if fault := self._fault(request):
            return web.Response(status=fault)
        return web.json_response(
            [{"id": group} for user, group in self.members if user == request.match_info["user"]]
        )
