"""The /v1 application: who may call it, and how errors are told."""

import hmac

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from activities.slack.client import SlackError
from bot.api.routes import SIGNOFF, routes
from bot.operations import errors
from bot.operations.signoff import Signoff

log = structlog.get_logger()


def build_api(signoff: Signoff) -> web.Application:
    app = web.Application(middlewares=[_tell_errors, _authenticate])
    app[SIGNOFF] = signoff
    app.add_routes(routes)
    return app


@web.middleware
async def _authenticate(request: web.Request, handler: Handler) -> web.StreamResponse:
    token = request.app[SIGNOFF].settings.api_token
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    expected = token.get_secret_value() if token and scheme.lower() == "bearer" else None
    if expected is None or not hmac.compare_digest(given.encode(errors="replace"), expected.encode()):
        response = _error(401, "Send a valid token as `Authorization: Bearer ...`.")
        response.headers["WWW-Authenticate"] = "Bearer"
        return response
    return await handler(request)


@web.middleware
async def _tell_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ValidationError as error:
        problems = {".".join(map(str, item["loc"])) or "body": item["msg"] for item in error.errors()[:20]}
        return _error(400, "The body is not valid.", problems)
    except errors.InputError as error:
        return _error(400, "The input is not valid.", error.problems)
    except errors.NoSuchCase:
        return _error(404, "There is no such case.")
    except errors.KeyConflict as error:
        return _error(409, str(error))
    except web.HTTPException as error:
        return _error(error.status, error.text or error.reason)
    except errors.UncertainCommit:
        return _error(503, "The database was lost while saving. Send the same request again: it counts once.")
    except (errors.Unavailable, SlackError):
        return _error(503, "The database or Slack can't be reached. Nothing was recorded.")
    except Exception:
        log.exception("an API request failed")
        return _error(500, "Something went wrong. Send the same request again: it counts once.")


def _error(status: int, message: str, problems: dict[str, str] | None = None) -> web.Response:
    return web.json_response({"error": message} | ({"problems": problems} if problems else {}), status=status)
