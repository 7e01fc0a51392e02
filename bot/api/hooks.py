"""The /hooks application, which takes vendors' signed webhooks. None is parsed until its signature holds."""

import json
from functools import partial

import structlog
from aiohttp import web

from bot.api.app import tell_errors
from bot.api.signatures import is_signed
from bot.services import triggers
from bot.services.context import Signoff
from bot.services.errors import InputError
from signoff.calls.connections import setting
from signoff.calls.errors import NotSent
from signoff.playbook.values import plain

log = structlog.get_logger()
MAX_EVENT_BYTES = 1_000_000


def build_hooks(signoff: Signoff) -> web.Application:
    app = web.Application(middlewares=[tell_errors])
    app.router.add_post("/{playbook}/{trigger}", partial(_receive, signoff))
    return app


async def _receive(signoff: Signoff, request: web.Request) -> web.Response:
    playbook, name = (
        signoff.library.installed.get(request.match_info["playbook"]),
        request.match_info["trigger"],
    )
    if playbook is None or name not in playbook.spec.triggers:
        raise web.HTTPNotFound(text="There is no such trigger.")
    trigger = playbook.spec.triggers[name]
    try:
        body = await request.clone(client_max_size=MAX_EVENT_BYTES).read()
        signed = is_signed(trigger.signature, setting(trigger.secret_env), request.headers, body)
    except web.RequestPayloadError:
        raise InputError({"body": "It doesn't match its Content-Encoding or length."}) from None
    except NotSent as error:
        log.warning("a webhook can't be checked", playbook=playbook.name, problem=str(error))
        raise web.HTTPServiceUnavailable(text="The trigger's secret is not set.") from None
    if not signed:
        raise web.HTTPUnauthorized(text="The signature is missing, wrong or over five minutes old.")
    try:
        event = plain(json.loads(body), limit=2 * MAX_EVENT_BYTES)
    except (ValueError, RecursionError) as error:
        raise InputError({"body": f"Send it as JSON. It can't be read: {error}."}) from None
    filed = await triggers.file_event(signoff, playbook, name, event)
    if filed is None:
        return web.json_response({"ignored": "The trigger's `when` doesn't hold."})
    return web.json_response({"id": filed.file.case.number}, status=201 if filed.created else 200)
