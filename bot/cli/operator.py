"""Runs an admin operation as whoever is at the terminal, and prints its report, or its failure in a line."""

import asyncio
import getpass
import logging
import sys
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

import structlog

from bot.cli import output
from bot.cli.common import fail
from bot.connect import NoSlackToken, connect_operator
from bot.services import errors
from bot.services.access import OPERATOR
from bot.services.admin.inputs import Refused, case_number
from bot.services.context import Signoff
from bot.settings import OperatorSettings, SettingsError, read_settings
from bot.slack.views.admin import reports
from bot.slack.views.markup import PLAIN
from signoff.playbook.errors import PlaybookError
from signoff.slack.client import SlackError

T = TypeVar("T")

_FAULTS: dict[type[Exception], str] = {
    errors.NoSuchCase: "There is no such case.",
    errors.UncertainCommit: "The database was lost while saving. Check whether the change was made.",
    errors.Unavailable: "The database can't be reached, so nothing was changed.",
    NoSlackToken: "This needs to look people up in Slack. Set SLACK_BOT_TOKEN.",
}


def run(operation: Callable[[Signoff, str], Awaitable[T]], *, needs_temporal: bool = False) -> T:
    async def connected() -> T:
        async with connect_operator(
            read_settings(OperatorSettings), needs_temporal=needs_temporal
        ) as signoff:
            return await operation(signoff, OPERATOR + getpass.getuser())

    return finish(connected())


def run_on_case(
    operation: Callable[[Signoff, str, str], Awaitable[T]], case: str, *, needs_temporal: bool = False
) -> T:
    async def numbered(signoff: Signoff, actor: str) -> T:
        return await operation(signoff, actor, await case_number(signoff, case))

    return run(numbered, needs_temporal=needs_temporal)


def show(report: reports.Report, json: bool) -> None:
    if json:
        output.as_json(report)
        return
    for item in reports.items(report, PLAIN):
        # Indented, so that no line of a quote can pass for an item.
        quoted = (line for quote in (*item.quotes, item.excerpt) if quote for line in quote.split("\n"))
        output.say("\n    ".join([item.text, *quoted]))
    if after := getattr(report, "next", None):
        output.say(f"\nThere are more. Add: --after {after}")


def finish(work: Coroutine[Any, Any, T]) -> T:
    # Standard output is for the answer alone.
    structlog.configure(
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
        processors=[structlog.processors.KeyValueRenderer(drop_missing=True, key_order=["event"])],
        wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR),
    )
    try:
        return asyncio.run(work)
    except (Refused, SettingsError, PlaybookError) as error:
        fail(str(error))
    except tuple(_FAULTS) as error:
        fail(next(text for kind, text in _FAULTS.items() if isinstance(error, kind)))
    except SlackError as error:
        fail(f"Slack answers {error.code}, so nothing was changed.")
