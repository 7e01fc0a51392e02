"""Reads a JSON body, and refuses what could not be stored, shown or digested exactly."""

import pydantic_core
from aiohttp import web

from bot.services.errors import InputError
from signoff.playbook.values import MAX_BYTES, MAX_DEPTH, MAX_EXACT_INTEGER, Json, is_number


async def read_json(request: web.Request) -> Json:
    try:
        body = await request.clone(client_max_size=MAX_BYTES).read()
        value = pydantic_core.from_json(body, allow_inf_nan=False)
    except web.RequestPayloadError:
        raise InputError({"body": "It doesn't match its Content-Encoding or length."}) from None
    except ValueError as error:
        raise InputError({"body": f"It is not JSON: {error}."}) from None
    _check(value, "body", depth=1)
    return value


def _check(value: Json, name: str, depth: int) -> None:
    if isinstance(value, str) and "\0" in value:
        raise InputError({name: "Remove the control character U+0000."})
    if is_number(value) and abs(value) > MAX_EXACT_INTEGER:
        raise InputError({name: f"A number is at most {MAX_EXACT_INTEGER:,} in size. Send it as text."})
    if isinstance(value, dict | list) and depth > MAX_DEPTH:
        raise InputError({name: f"It is nested more than {MAX_DEPTH} deep."})
    if isinstance(value, dict):
        for key, item in value.items():
            _check(key, name, depth)
            _check(item, key[:64], depth + 1)
    elif isinstance(value, list):
        for item in value:
            _check(item, name, depth + 1)
