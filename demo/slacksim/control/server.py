"""Serves each control method at /control/NAME."""

import inspect
import types
import typing
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from aiohttp import web

from demo.slacksim.common import ControlError
from demo.slacksim.control import Control

READS = ("messages", "view", "home")

Call = Callable[..., Awaitable[Any]]


def control_routes(control: Control) -> list[web.RouteDef]:
    return [
        web.route("GET" if name in READS else "POST", f"/control/{name}", partial(serve, call))
        for name, call in inspect.getmembers(control, inspect.iscoroutinefunction)
        if not name.startswith("_")
    ]


async def serve(call: Call, request: web.Request) -> web.Response:
    try:
        arguments = dict(request.query) if request.method == "GET" else await request.json()
    except (ValueError, RecursionError):
        raise ControlError("The body is not JSON.") from None
    check_arguments(call, arguments)
    return web.json_response(await call(**arguments))


def check_arguments(call: Call, arguments: Any) -> None:
    if not isinstance(arguments, dict):
        raise ControlError("The body must be a JSON object.")
    signature = inspect.signature(call)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise ControlError(f"{call.__name__}: {error}.") from None
    for name, value in arguments.items():
        hint = signature.parameters[name].annotation
        choices = typing.get_args(hint) if isinstance(hint, types.UnionType) else (hint,)
        allowed = [typing.get_origin(choice) or choice for choice in choices]
        if type(value) not in allowed:
            raise ControlError(f"{name} must be of type {allowed[0].__name__}.")
