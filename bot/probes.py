"""/healthz, /readyz and /metrics, which every process serves."""

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from bot.services import monitoring
from bot.services.context import Signoff


def probes(signoff: Signoff, *, is_bot: bool) -> list[web.RouteDef]:
    async def alive(_: web.Request) -> web.Response:
        return web.Response(text="alive")

    async def ready(_: web.Request) -> web.Response:
        problem = await monitoring.why_not_ready(signoff, needs_temporal=not is_bot)
        return web.Response(status=503 if problem else 200, text=problem or "ready")

    async def metrics(_: web.Request) -> web.Response:
        body = await monitoring.scrape(signoff, of_installation=is_bot)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    return [web.get("/healthz", alive), web.get("/readyz", ready), web.get("/metrics", metrics)]
