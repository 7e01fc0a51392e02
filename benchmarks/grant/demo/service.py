"""Groups in memory, so that the destination takes little of the time to file many grants."""

import os

from aiohttp import web

members: set[str] = set()


async def member(request: web.Request) -> web.Response:
    if request.method == "PUT":
        members.add(request.path)
    elif request.method == "DELETE":
        members.discard(request.path)
    elif request.path not in members:
        raise web.HTTPNotFound
    return web.json_response(dict(request.match_info))


async def healthz(request: web.Request) -> web.Response:
    return web.Response()


if __name__ == "__main__":
    app = web.Application()
    app.add_routes([web.route("*", "/groups/{group}/users/{user}", member), web.get("/healthz", healthz)])
    web.run_app(app, host="127.0.0.1", port=int(os.environ["PORT"]), print=None)
