"""A call's arguments. Slack takes them as JSON, as a form or in the query string."""

import json
import math
from typing import Any

from aiohttp import web

from demo.slacksim.common import Json, SlackError


class Args:
    def __init__(self, values: Json) -> None:
        self._values = {name: value for name, value in values.items() if value is not None}

    @classmethod
    async def read(cls, request: web.Request) -> "Args":
        if request.content_type != "application/json":
            return cls({**request.query, **await request.post()})
        try:
            body = json.loads(await request.read() or "{}")
        except (ValueError, RecursionError):
            raise SlackError("invalid_json") from None
        if not isinstance(body, dict):
            raise SlackError("json_not_object")
        return cls({**request.query, **body})

    def text(self, name: str) -> str:
        return str(self._values.get(name, ""))

    def required(self, name: str) -> str:
        if not self.text(name):
            raise SlackError("invalid_arguments", f"missing required field: {name}")
        return self.text(name)

    def flag(self, name: str, default: bool = False) -> bool:
        return self.text(name).lower() in ("1", "true") if name in self._values else default

    def number(self, name: str, default: float, error: str = "invalid_arguments") -> float:
        try:
            number = float(self.text(name) or default)
        except ValueError:
            number = math.nan
        if not 0 <= number < math.inf:
            raise SlackError(error, f"{name} must be a number, 0 or more")
        return number

    def json(self, name: str, error: str = "invalid_arguments") -> Any:
        value = self._values.get(name)
        try:
            return json.loads(value) if isinstance(value, str) else value
        except (ValueError, RecursionError):
            raise SlackError(error, f"{name} is not JSON") from None
