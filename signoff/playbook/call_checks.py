"""Checks one call of a playbook against its connection, and against what its place lets it do."""

import re
from collections.abc import Collection, Iterator

from signoff.playbook import queries
from signoff.playbook.calls import Call
from signoff.playbook.connections import Connection
from signoff.playbook.errors import Location, Mistake, nearest
from signoff.playbook.expressions import whole
from signoff.playbook.schema import Spec
from signoff.playbook.scopes import argument_names, calls, is_of_an_action
from signoff.playbook.values import Json

_OWN_HEADER = re.compile(r"host|content-length|transfer-encoding|connection|signoff-.*", re.IGNORECASE)
_MUTATION = re.compile(r"(^|\})\s*mutation\b", re.MULTILINE)


def check_call(spec: Spec, location: Location, call: Call) -> Iterator[Mistake]:
    yield from _check_connection(spec, location, call)
    is_run = is_of_an_action(spec, location) and location[1] == "run"
    yield from _check_run(location, call) if is_run else _check_read(spec, location, call)
    for key, value in {"with": call.with_, "form": call.form or {}}.items():
        # Released playbooks may have an empty value deeper in `with`.
        for place in _without_value((*location, key), value, deep=key != "with"):
            yield Mistake(place, "It has no value.", "Give it one or remove it.")
    if "${" in call.query:
        yield Mistake(location, "SQL can't hold ${...}.", "Write :name and give its value under `with`.")
    if "${" in (graphql := _graphql(call)) and "{" in graphql.replace("${", "") and not whole(graphql):
        problem = "A value would become part of the query's own text."
        yield Mistake((*location, "body", "query"), problem, "Write $name, and give it under `variables`.")
    for name in sorted(queries.parameters(call.query) - set(argument_names(spec, location, call))):
        yield Mistake(location, f"The query's :{name} has no value.", f"Add {name} under `with`.")


def check_headers(location: Location, names: Collection[str], connection: Connection) -> Iterator[Mistake]:
    secret = {"authorization", ((connection.auth and connection.auth.header) or "").lower()}
    for name in names:
        if name.lower() in secret:
            yield Mistake((*location, name), "It would put a secret in the file.", "Use token_env and auth.")
        elif _OWN_HEADER.fullmatch(name):
            yield Mistake((*location, name), "Signoff sets this header itself.", "Remove it.")


def _check_connection(spec: Spec, location: Location, call: Call) -> Iterator[Mistake]:
    name = call.http or call.sql or call.mcp
    if name is None:
        return
    place = (*location, "http" if call.http else "sql" if call.sql else "mcp")
    connection = spec.connections.get(name)
    if connection is None:
        yield Mistake(place, f"'{name}' is not a connection.", nearest(name, spec.connections))
    elif connection.command and not call.mcp:
        yield Mistake(place, f"'{name}' starts an MCP server.", "Use a connection with url_env.")
    elif call.mcp and call.tool not in connection.allow:
        problem = f"The connection '{name}' doesn't allow the tool '{call.tool}'."
        yield Mistake(
            (*location, "tool"), problem, f"Correct the name, or add it to connections.{name}.allow."
        )
    elif call.sql and (connection.auth or connection.headers):
        yield Mistake(place, "A database takes no auth or headers.", "Put its password in its URL.")
    else:
        yield from check_headers((*location, "headers"), call.headers or {}, connection)


def _check_run(location: Location, call: Call) -> Iterator[Mistake]:
    if call.sql or call.get:
        yield Mistake(
            location, "This call only reads.", "Use python, mcp, or http with post, put, patch or delete."
        )
    if call.http and call.with_:
        remedy = "Move them to the action's own `with`, which the reviewer sees. body or form can shape them."
        yield Mistake((*location, "with"), "An http action takes no arguments of its own.", remedy)
    for key in call.given("select", "pages", "answer"):
        yield Mistake((*location, key), "Only a read takes this.", "Remove it. A look_up can use `reply`.")
    if call.idempotency_header and call.idempotency_header.lower() in map(str.lower, call.headers or {}):
        yield Mistake((*location, "headers"), f"Signoff sets {call.idempotency_header} itself.", "Remove it.")


def _check_read(spec: Spec, location: Location, call: Call) -> Iterator[Mistake]:
    runs = [one.source for place, one in calls(spec) if is_of_an_action(spec, place) and place[1] == "run"]
    if call.method not in ("", "GET") and not (call.post and call.given("body", "form")):
        remedy = "Use get, or for a search or GraphQL, post with a body."
        yield Mistake((*location, call.method.lower()), "This call may only read.", remedy)
    elif call.post and (_MUTATION.search(_graphql(call)) if _graphql(call) else call.source in runs):
        yield Mistake(
            (*location, "post"), "This call may only read, and it carries out an action.", "Use a query."
        )
    if call.mcp and call.source in runs:
        problem = f"This call may only read, and '{call.tool}' carries out an action."
        yield Mistake((*location, "tool"), problem, "Use a tool that changes nothing.")
    for key in call.given("idempotent", "idempotency_header"):
        yield Mistake((*location, key), "Only an action's run takes this.", "Remove it.")


def _graphql(call: Call) -> str:
    query = call.body.get("query") if isinstance(call.body, dict) else None
    return query if isinstance(query, str) else ""


def _without_value(location: Location, value: Json, *, deep: bool) -> Iterator[Location]:
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, item in items:
        if item is None:
            yield (*location, step)
        elif deep:
            yield from _without_value((*location, step), item, deep=True)
