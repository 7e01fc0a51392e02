"""Runs a playbook's tools, actions and look-ups, with their limits and redaction. Nothing else does."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple, Self, TypeVar

from signoff.calls import http
from signoff.calls.connections import Redact, secret_redactor
from signoff.calls.errors import CallError, NotFound, NotSent
from signoff.calls.python import call_function
from signoff.calls.sql import Databases
from signoff.cases import destination
from signoff.cases.effects import LookedUp, Sent
from signoff.cases.records import Evidence, Operation, Reply, Values
from signoff.playbook import plans, thresholds
from signoff.playbook.errors import PlaybookError
from signoff.playbook.expressions import Facts
from signoff.playbook.load import Playbook
from signoff.playbook.schema import Action, Call, Connection, Spec
from signoff.playbook.thresholds import Table
from signoff.playbook.values import Json, NotPlain, as_text, plain, storable

MAX_MESSAGE = 300
# How much of a destination's reply or answer is kept.
MAX_QUOTE = 1000


class Caller:
    """Makes each call once. Retries are the workflow's business."""

    async def __aenter__(self) -> Self:
        self._session = http.open_session()
        self._databases = Databases()
        self._redactors: dict[str, Redact] = {}
        for handler in logging.root.handlers:
            handler.addFilter(self._redact_log)
        return self

    async def __aexit__(self, *_: object) -> None:
        for handler in logging.root.handlers:
            handler.removeFilter(self._redact_log)
        await self._session.close()
        await self._databases.close()

    async def read(self, playbook: Playbook, call: Call, arguments: Mapping[str, Json], scope: Facts) -> Json:
        """Runs evidence or a tool. `scope` is what its path sees. Raises CallError."""
        connections, redact = playbook.spec.connections, self._redactor(playbook)
        async with _guarded(call, redact):
            if call.python:
                result = await call_function(playbook.folder, call.python, arguments)
            elif call.http:
                request = http.Request(self._session, connections[call.http], call, scope)
                result = await request.get(_known(arguments))
            elif call.sql:
                result = await self._databases.query(connections[call.sql], call, _known(arguments))
            elif call.mcp:
                from signoff.calls import mcp  # Slow to import, and most playbooks have no use for it.

                answer = await mcp.call_tool(playbook.folder, connections[call.mcp], call, _known(arguments))
                result = mcp.value_of(answer)
            return plain(result, redact)

    async def send(self, playbook: Playbook, action: Action, operation: Operation) -> Sent:
        """Runs an action once. A failure is a kind of reply, and is not raised."""
        call, redact = action.run, self._redactor(playbook)
        assert call is not None, "An action that the caller runs is released, never sent"
        try:
            async with _guarded(call, redact):
                if call.http:
                    status, body = await self._write(playbook.spec.connections[call.http], call, operation)
                    return Sent(
                        _reply(status), self._quoting(playbook, f"{call.http} answered {status}", body)
                    )
                result, returned = await _call(playbook, call, operation), ""
                with suppress(NotPlain):
                    returned = "" if result is None else as_text(plain(result, redact))
                return Sent("accepted", self._quoting(playbook, f"{call.source} finished", returned))
        except NotSent as error:
            return Sent("unsendable" if error.permanent else "unreachable", str(error))
        except CallError as error:
            return Sent("silence", _failure(playbook, call, error))

    async def look_up(self, playbook: Playbook, action: Action, operation: Operation) -> LookedUp:
        """What the destination shows of the operation."""
        if action.look_up is None:
            return LookedUp("no_look_up")
        try:
            found = await self.fetch(playbook, action.look_up, operation)
        except CallError as error:
            return LookedUp("unreadable", _failure(playbook, action.look_up, error))
        answer = "" if found is None else self._quoting(playbook, "It answered", as_text(found))
        return LookedUp(destination.read_answer(action, operation, found), answer)

    async def fetch(self, playbook: Playbook, look_up: Call, operation: Operation) -> Json | None:
        """The look-up's own answer, or None for a 404 or no row. Raises CallError."""
        scope = _action_scope(operation)
        try:
            return await self.read(playbook, look_up, _step_arguments(look_up, scope), scope)
        except NotFound:
            return None

    async def _write(self, connection: Connection, call: Call, operation: Operation) -> tuple[int, str]:
        headers = {"Signoff-Operation-Id": operation.id, "Signoff-Approvers": ",".join(operation.approvers)}
        if operation.on_behalf_of:
            headers["Signoff-On-Behalf-Of"] = ",".join(operation.on_behalf_of)
        if call.idempotency_header:
            headers[call.idempotency_header] = operation.id
        body = _known(operation.action.arguments)
        return await http.Request(self._session, connection, call, _action_scope(operation)).write(
            headers, body
        )

    def _quoting(self, playbook: Playbook, lead: str, words: str) -> str:
        """A destination's own words go to Slack, and could quote a field that is kept from there."""
        if not words or playbook.spec.keep_from.slack:
            return f"{lead}."
        return _for_card(self._redactor(playbook), f"{lead}: {words}", MAX_QUOTE)

    def _redactor(self, playbook: Playbook) -> Redact:
        if playbook.hash not in self._redactors:
            self._redactors[playbook.hash] = secret_redactor(playbook.spec)
        return self._redactors[playbook.hash]

    def _redact_log(self, record: logging.LogRecord) -> bool:
        """For what a Python tool, or a library under it, logs. Signoff's own records are mappings."""
        if not isinstance(record.msg, dict) and self._redactors:
            text = record.getMessage()
            for redact in list(self._redactors.values()):
                text = redact(text)
            record.msg, record.args = text, ()
        return True


@asynccontextmanager
async def _guarded(call: Call, redact: Redact) -> AsyncIterator[None]:
    """Applies the timeout, and lets only a CallError that is fit for a card out."""
    seconds = call.timeout.total_seconds()
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise CallError(f"{call.source} gave no answer in {seconds:g} s.", permanent=False) from None
    except CallError as error:
        error.args = (_for_card(redact, str(error)),)
        raise error from None
    except Exception as error:
        permanent = isinstance(error, ValueError)
        message = f"The answer of {call.source} can't be used: {error}."
        raise CallError(_for_card(redact, message), permanent) from None


async def _call(playbook: Playbook, call: Call, operation: Operation) -> object:
    _known(operation.action.arguments)
    given = _known(_step_arguments(call, _action_scope(operation)))
    if call.mcp:
        from signoff.calls import mcp

        answer = await mcp.call_tool(playbook.folder, playbook.spec.connections[call.mcp], call, given)
        with suppress(NotPlain):
            return mcp.value_of(answer)
        return None
    return await call_function(playbook.folder, call.source, given)


def _failure(playbook: Playbook, call: Call, error: CallError) -> str:
    return f"{call.source} failed." if playbook.spec.keep_from.slack else str(error)


def _for_card(redact: Redact, message: str, limit: int = MAX_MESSAGE) -> str:
    # Redacted before it is cut, since half a secret would no longer be recognised.
    text = " ".join(redact(storable(message)).split())
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _known(arguments: Mapping[str, Json]) -> dict[str, Json]:
    if unknown := [name for name, value in arguments.items() if value is None]:
        raise NotSent(
            f"Not called, because {' and '.join(unknown)} {'are' if unknown[1:] else 'is'} unknown."
        )
    return dict(arguments)


def _action_scope(operation: Operation) -> dict[str, Json]:
    return {"action": dict(operation.action.arguments), "operation_id": operation.id}


def _step_arguments(call: Call, scope: dict[str, Json]) -> dict[str, Json]:
    """Without a `with`, an MCP tool gets the action's arguments, and Python and SQL get the whole scope."""
    if call.with_ or call.http:
        return plans.arguments(call, scope)
    return dict(scope["action"]) if call.mcp else scope


def _reply(status: int) -> Reply:
    if 200 <= status < 300:
        return "accepted"
    if status in (409, 412):
        return "conflict"
    return "refused" if 400 <= status < 500 and status not in (408, 425, 429) else "silence"


class Reading(NamedTuple):
    result: object
    error: CallError | None


Fetched = TypeVar("Fetched", Reading, Evidence)


async def try_read(caller: Caller, playbook: Playbook, call: Call, scope: Values) -> Reading:
    try:
        return Reading(await caller.read(playbook, call, plans.arguments(call, scope), scope), None)
    except CallError as error:
        return Reading(None, error)


def start_evidence(
    spec: Spec, request: Values, fetch: Callable[[str, Values], Awaitable[Fetched]]
) -> list[asyncio.Task[Fetched]]:
    """Calls `fetch` with each evidence's name and scope, as soon as what it refers to is there."""

    async def when_ready(name: str) -> Fetched:
        scope: Values = {"request": request}
        for needed in plans.needs(spec.evidence[name]):
            scope[needed] = (await tasks[needed]).result
        return await fetch(name, scope)

    tasks: dict[str, asyncio.Task[Fetched]] = {
        name: asyncio.create_task(when_ready(name)) for name in spec.evidence
    }
    return list(tasks.values())


async def read_evidence(caller: Caller, playbook: Playbook, request: Values) -> dict[str, Reading]:
    """One attempt at each call, with nothing stored."""
    calls = playbook.spec.evidence
    tasks = start_evidence(
        playbook.spec, request, lambda name, scope: try_read(caller, playbook, calls[name], scope)
    )
    return {name: await task for name, task in zip(calls, tasks, strict=True)}


async def read_thresholds(caller: Caller, playbook: Playbook) -> Table:
    """Today's table, from the playbook's folder or its query. Raises PlaybookError."""
    call = playbook.spec.thresholds.call if playbook.spec.thresholds else None
    if call is None:
        return thresholds.read_table(playbook)
    source = f"The thresholds in {call.sql}"
    try:
        return thresholds.from_rows(playbook.spec, await caller.read(playbook, call, {}, {}), source)
    except CallError as error:
        raise PlaybookError(str(error), file=source, remedy="Check the database and the query.") from None
