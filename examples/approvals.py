"""A small client of Signoff's API, for the Python examples. Any error raises, so nothing runs on one."""

import os
from collections.abc import Awaitable, Callable
from typing import Any

import aiohttp

Json = dict[str, Any]
UNDECIDED = ("pending", "question")  # The requester can answer a question in Slack.


class NotDone(Exception):
    """For an action that certainly took no effect. After a timeout, it may have."""


async def call(method: str, path: str, body: Json | None = None) -> Json:
    url = f"{os.environ['SIGNOFF_API_URL']}/v1{path}"
    headers = {"Authorization": f"Bearer {os.environ['SIGNOFF_API_TOKEN']}"}
    async with aiohttp.request(method, url, json=body, headers=headers) as response:
        if not response.ok:
            raise RuntimeError(f"Signoff answers {response.status}: {await response.text()}")
        answer: Json = await response.json()
        return answer


async def ask(key: str, title: str, action: Json, **more: Json) -> str:
    """Gives the case's UUID. `more` can hold a recommendation and evidence."""
    body = {"playbook": "agent", "key": key, "requester": os.environ["SIGNOFF_REQUESTER"]}
    case = await call("POST", "/cases", body | {"input": {"title": title}, "action": action, **more})
    return str(case["uuid"])


async def outcome(case: str, wait: int = 30) -> Json:
    return await call("GET", f"/cases/{case}/outcome?wait={wait}&known=question")


async def carry_out(case: str, release: Json, run: Callable[[Json, str], Awaitable[str]]) -> str:
    """Runs the released arguments, and reports how it went, if that is known."""
    path, report = f"/cases/{case}/effect", {"operation_id": release["operation_id"]}
    try:
        result = await run(release["arguments"], release["operation_id"])
    except NotDone:
        await call("POST", path, report | {"succeeded": False})
        raise
    await call("POST", path, report | {"succeeded": True})
    return result
