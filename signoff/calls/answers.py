"""Reads the answer to a call: follows its pages, heeds `refused_when`, and keeps what `select` names."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from signoff.calls.errors import CallError, NotFound, UnknownValue
from signoff.calls.http import Response
from signoff.calls.requests import Request
from signoff.playbook.calls import Call, Pages
from signoff.playbook.expressions import Facts, evaluate, whole
from signoff.playbook.values import MAX_BYTES, MAX_BYTES_TO_SELECT_FROM, Json, NotPlain, TooLarge, as_text

Send = Callable[[Request, int], Awaitable[Response]]


@dataclass(frozen=True)
class Answer:
    value: Json
    has_more: bool = False


def size_limit(call: Call) -> int:
    return MAX_BYTES if call.select is None else MAX_BYTES_TO_SELECT_FROM


async def read_pages(send: Send, call: Call, request: Request, scope: Facts) -> Answer:
    """All pages as one, in which each list runs on from page to page."""
    left, joined, pages = size_limit(call), None, call.pages
    for number in range(pages.at_most if pages else 1):
        response = await send(request, max(left, 1))
        if (left := left - len(response.body)) < 0 and response.ok:
            raise TooLarge(size_limit(call))
        page = _page(call, response, first=number == 0)
        heed_refusal(call, page, scope)
        if pages is None:
            says_so = isinstance(page, dict) and page.get("has_more") is True
            return Answer(page, says_so or bool(response.next_page))
        joined = _joined(joined, page)
        if (following := _next_request(pages, request, response, _with_result(scope, page))) is None:
            return Answer(joined)
        request = following
    return Answer(joined, has_more=True)


def heed_refusal(call: Call, result: Json, scope: Facts) -> None:
    if call.refused_when and evaluate(call.refused_when, _with_result(scope, result)) is True:
        # A rate limit is refused in this way too.
        raise CallError(f"{call.source} was refused: {as_text(result)[:MAX_BYTES]}", permanent=False)


async def select(call: Call, result: Json, scope: Facts) -> Json:
    """An answer that it doesn't fit is an error, and never an empty result."""
    if call.select is None:
        return result
    # In a thread, because megabytes would hold up everything else.
    selected = await asyncio.to_thread(_selected, call.select, _with_result(scope, result))
    if selected is None:
        raise UnknownValue(f"The answer of {call.source} doesn't have what `select` asks for.")
    return selected


def only(value: Json, paths: list[list[str]]) -> Json:
    if [] in paths or not isinstance(value, dict):
        return value
    inner = {name: [path[1:] for path in paths if path[0] == name] for name in value}
    return {name: only(value[name], rest) for name, rest in inner.items() if rest}


def parsed(response: Response) -> Json:
    try:
        return json.loads(response.body)
    except (ValueError, RecursionError):
        raise NotPlain("it is not JSON, or is nested too deep") from None


def _selected(template: Json, scope: Facts) -> Json:
    """Of a mapping, each part can be unknown by itself."""
    if isinstance(template, dict):
        found = {name: _selected(part, scope) for name, part in template.items()}
        return found if any(value is not None for value in found.values()) else None
    expression = whole(template)
    return expression.value_or_fault(scope) if expression else evaluate(template, scope)


def _with_result(scope: Facts, result: Json) -> Facts:
    return {"result": result, **scope}


def _page(call: Call, response: Response, *, first: bool) -> Json:
    # What a later page lacks says nothing of the whole.
    missing = NotFound if first else CallError
    if response.status == 404:
        raise missing(response.told(call.http))
    if not response.ok:
        raise CallError(response.told(call.http), permanent=not response.may_pass)
    if call.answer == "text":
        return response.text
    if not response.body.strip():
        raise missing(f"{call.http} answered {response.status}, with an empty body.")
    return parsed(response)


def _next_request(pages: Pages, request: Request, response: Response, scope: Facts) -> Request | None:
    if pages.by_link:
        return replace(request, link=response.next_page) if response.next_page else None
    goes_on = evaluate(pages.while_, scope)
    if goes_on is False:
        return None
    if goes_on is not True or not (cursor := evaluate(pages.next, scope)):
        raise NotPlain("`pages` can't tell from it whether there is a next page, or where")
    return request.continued(cursor) if isinstance(cursor, dict) else replace(request, link=as_text(cursor))


def _joined(so_far: Json, page: Json) -> Json:
    if isinstance(so_far, dict) and isinstance(page, dict):
        return so_far | {name: _joined(so_far.get(name), value) for name, value in page.items()}
    if isinstance(so_far, list):
        return [*so_far, *(page or [])]
    return so_far if page is None else page
