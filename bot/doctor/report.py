"""The checks' results."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

import psycopg
from temporalio.service import RPCError

from bot.settings import SettingsError
from signoff.model.claude import ModelError
from signoff.playbook.errors import PlaybookError
from signoff.slack.client import SlackError


class Problem(Exception):
    def __init__(self, found: str, fix: str | None = None) -> None:
        super().__init__(found)
        self.fix = fix


@dataclass
class Check:
    name: str
    result: Literal["ok", "failed", "skipped"] = "ok"
    found: str = ""
    fix: str | None = None


@dataclass
class Report:
    checks: list[Check] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return all(check.result != "failed" for check in self.checks)

    @contextmanager
    def checking(self, name: str, fix: str) -> Iterator[Check]:
        """A failure ends this check alone. `fix` is for any failure that brings none of its own."""
        check = Check(name)
        self.checks.append(check)
        try:
            yield check
        except Exception as error:
            check.result, check.found, check.fix = "failed", _told(error), fix
            if isinstance(error, Problem) and error.fix:
                check.fix = error.fix
            elif isinstance(error, SlackError) and error.transient:
                check.fix = "Check SLACK_API_URL and the network, and try again in a minute."

    def skip(self, name: str, because: str) -> None:
        self.checks.append(Check(name, "skipped", because))


def _told(error: Exception) -> str:
    if isinstance(error, SlackError):
        return f"Slack answers {error.code}."
    if isinstance(error, RPCError):
        return f"Temporal answers {error.status.name}."
    if isinstance(error, Problem | SettingsError | PlaybookError | ModelError | psycopg.OperationalError):
        return str(error).strip()
    return f"It failed with {type(error).__name__}."  # Any other text could quote a secret.
