"""Builds an HTTP request from a call's templates. A value can fill its own place, and change nothing else."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import quote, urlencode

from signoff.calls.errors import NotSent, UnknownValue
from signoff.cases.operations import Operation
from signoff.playbook.calls import Call
from signoff.playbook.expressions import Expression, Facts, evaluate, parts, unknown_in
from signoff.playbook.values import Json, as_text


@dataclass(frozen=True)
class Request:
    """`path` is encoded, and follows the connection's URL. A `link` to a next page takes its place."""

    method: str
    path: str
    query: Mapping[str, Json] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    body: Json = None
    form: Mapping[str, Json] | None = None
    link: str = ""

    @property
    def target(self) -> str:
        query = urlencode(pairs(self.query))
        return f"{self.path}{'&' if '?' in self.path else '?'}{query}" if query else self.path

    @property
    def content(self) -> tuple[dict[str, str], bytes | None]:
        """The header that names the body's type, and its bytes."""
        if self.form is not None:
            return {"Content-Type": "application/x-www-form-urlencoded"}, urlencode(pairs(self.form)).encode()
        if self.body is not None:
            return {"Content-Type": "application/json"}, json.dumps(self.body).encode()
        return {}, None

    def continued(self, cursor: Mapping[str, Json]) -> "Request":
        """With the cursor in its body or form, or else in its query."""
        if isinstance(self.body, dict):
            return replace(self, body=_overlaid(self.body, cursor))
        if self.form is not None:
            return replace(self, form=_overlaid(self.form, cursor))
        return replace(self, query=_overlaid(self.query, cursor))


def for_read(call: Call, query: Mapping[str, Json], scope: Facts) -> Request:
    headers = {name: as_text(known(template, scope)) for name, template in (call.headers or {}).items()}
    for name, value in headers.items():
        if not (value.isprintable() and value.isascii()):
            raise NotSent(f"The header {name} must be one line of ASCII.")
    body = None if call.body == "none" else known(call.body, scope)
    return Request(call.method, _path(call, scope), query, headers, body, known(call.form, scope))


def for_action(call: Call, operation: Operation) -> Request:
    request = for_read(call, {}, operation.scope_with_reply)
    headers = {"Signoff-Operation-Id": operation.id, "Signoff-Approvers": ",".join(operation.approvers)}
    if operation.on_behalf_of:
        headers["Signoff-On-Behalf-Of"] = ",".join(operation.on_behalf_of)
    if call.idempotency_header:
        # A key that is used again would replay an undo's failure.
        is_undo = operation.kind == "undo"
        headers[call.idempotency_header] = f"{operation.id}-{operation.sends}" if is_undo else operation.id
    body = request.body if call.given("body", "form") else operation.action.arguments
    return replace(request, headers={**request.headers, **headers}, body=body)


def known(template: Json, scope: Facts) -> Json:
    """A null that is written in a body is meant. One that an expression gives is unknown."""
    if isinstance(template, dict):
        return {name: known(part, scope) for name, part in template.items()}
    if isinstance(template, list):
        return [known(part, scope) for part in template]
    value = evaluate(template, scope)
    if value is None and template is not None:
        raise UnknownValue(f"Not called, because {' and '.join(unknown_in(template, scope))} is unknown.")
    return value


def pairs(values: Mapping[str, Json]) -> list[tuple[str, str]]:
    """As forms and queries have them: metadata[id]=1, tag=a&tag=b and items[0][price]=2."""
    return [pair for name, value in values.items() for pair in _pairs(name, value)]


def _pairs(name: str, value: Json) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _pairs(f"{name}[{key}]", item)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _pairs(f"{name}[{index}]" if isinstance(item, dict | list) else name, item)
    else:
        yield name, as_text(value)


def _overlaid(values: Mapping[str, Json], over: Mapping[str, Json]) -> dict[str, Json]:
    nested = {
        name: _overlaid(values[name], value)
        for name, value in over.items()
        if isinstance(value, dict) and isinstance(values.get(name), dict)
    }
    return {**values, **over, **nested}


def _path(call: Call, scope: Facts) -> str:
    path = ""
    for part in parts(call.path):
        if isinstance(part, str):
            path += quote(part, safe="/?&=%:@,;+$!*'()")
        else:
            path += quote(_url_value(part, scope, in_query="?" in path), safe="")
    return path


def _url_value(expression: Expression, scope: Facts, *, in_query: bool) -> str:
    value = expression.value(scope)
    if value is None:
        raise UnknownValue(f"{expression.source} is unknown.")
    text = as_text(value)
    # Some proxies decode %2F before they resolve dots, so dots between slashes are refused too.
    climbs = {".", ".."} & set(text.replace("\\", "/").split("/"))
    if isinstance(value, list | dict) or (not in_query and (not text or climbs)):
        raise NotSent(f"{expression.source} is '{text}', which can't be part of a URL.")
    return text
