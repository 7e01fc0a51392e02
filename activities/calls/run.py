"""The one way to a playbook's tools, actions and look-ups, with their limits and redaction."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Literal, Self

from activities.calls import http
from activities.calls.connections import Redact, redactor
from activities.calls.errors import CallError, NotFound, NotSent
from activities.calls.python import call_function
from activities.calls.sql import Databases
from activities.playbook import plans
from activities.playbook.expressions import Facts
from activities.playbook.playbook import Playbook
from activities.playbook.schema import Action, Call
from activities.playbook.values import Json, plain, storable

__all__ = ["CallError", "Caller", "Sent"]

MAX_MESSAGE = 300
Outcome = Literal["accepted", "conflict", "refused", "unknown"]


@dataclass(frozen=True)
class Sent:
    outcome: Outcome
    detail: str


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
                result = await http.get(self._session, connections[call.http], call, _known(arguments), scope)
            elif call.sql:
                result = await self._databases.query(connections[call.sql], call, _known(arguments))
            elif call.mcp:
                from activities.calls import mcp  # Slow to import, and most playbooks have no use for it.

                answer = await mcp.call_tool(playbook.folder, connections[call.mcp], call, _known(arguments))
                result = mcp.value_of(answer)
            return plain(result, redact)

    async def send(
        self,
        playbook: Playbook,
        action: Action,
        arguments: Mapping[str, Json],
        operation_id: str,
        approvers: list[str],
    ) -> Sent:
        """Runs an action. A failure is an outcome, and "refused" means that it certainly had no effect."""
        call, redact = action.run, self._redactor(playbook)
        assert call is not None, "An action that the caller runs is released, never sent"
        # A destination's own words go to Slack, and could quote a field that is kept from there.
        may_quote = not playbook.spec.keep_from.slack
        scope = _action_scope(arguments, operation_id)
        headers = {"Signoff-Operation-Id": operation_id, "Signoff-Approvers": ",".join(approvers)}
        if call.idempotency_header:
            headers[call.idempotency_header] = operation_id
        try:
            async with _guarded(call, redact):
                body = _known(arguments)
                if call.http:
                    connection = playbook.spec.connections[call.http]
                    status, answer = await http.write(self._session, connection, call, scope, headers, body)
                    detail = _for_card(redact, answer) if may_quote else f"{call.http} answered {status}."
                    return Sent(_outcome(status), detail)
                given = _known(_step_arguments(call, scope))
                if call.mcp:
                    from activities.calls import mcp

                    await mcp.call_tool(playbook.folder, playbook.spec.connections[call.mcp], call, given)
                else:
                    await call_function(playbook.folder, call.source, given)
                return Sent("accepted", f"{call.source} finished.")
        except NotSent as error:
            return Sent("refused", error.message)
        except CallError as error:
            return Sent("unknown", error.message if may_quote else f"{call.source} failed.")

    async def look_up(
        self, playbook: Playbook, action: Action, arguments: Mapping[str, Json], operation_id: str
    ) -> Json | None:
        """What the destination holds for the operation, or None. Raises CallError."""
        if action.look_up is None:
            raise NotSent("The playbook has no look_up for this action.")
        scope = _action_scope(arguments, operation_id)
        try:
            return await self.read(playbook, action.look_up, _step_arguments(action.look_up, scope), scope)
        except NotFound:
            return None

    def _redactor(self, playbook: Playbook) -> Redact:
        if playbook.hash not in self._redactors:
            self._redactors[playbook.hash] = redactor(playbook.spec)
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
        error.args = (_for_card(redact, error.message),)
        raise error from None
    except Exception as error:
        permanent = isinstance(error, ValueError)
        message = f"The answer of {call.source} can't be used: {error}."
        raise CallError(_for_card(redact, message), permanent) from None


def _for_card(redact: Redact, message: str) -> str:
    # Redacted before it is cut, since half a secret would no longer be recognised.
    text = " ".join(redact(storable(message)).split())
    return text if len(text) <= MAX_MESSAGE else text[: MAX_MESSAGE - 1] + "…"


def _known(arguments: Mapping[str, Json]) -> dict[str, Json]:
    if unknown := [name for name, value in arguments.items() if value is None]:
        raise NotSent(
            f"Not called, because {' and '.join(unknown)} {'are' if unknown[1:] else 'is'} unknown."
        )
    return dict(arguments)


def _action_scope(arguments: Mapping[str, Json], operation_id: str) -> dict[str, Json]:
    return {"action": dict(arguments), "operation_id": operation_id}


def _step_arguments(call: Call, scope: dict[str, Json]) -> dict[str, Json]:
    """Without a `with`, an MCP tool gets the action's arguments, and Python and SQL get the whole scope."""
    if call.with_ or call.http:
        return plans.arguments(call, scope)
    return dict(scope["action"]) if call.mcp else scope


def _outcome(status: int) -> Outcome:
    if 200 <= status < 300:
        return "accepted"
    if status in (409, 412):
        return "conflict"
    return "refused" if 400 <= status < 500 and status not in (408, 425, 429) else "unknown"
