"""Text that Slack and the CLI share is written through one of these, so none has to be stripped."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from bot.slack.views.blocks import escape, mention, when


class Markup(NamedTuple):
    text: Callable[[str], str]
    bold: Callable[[str], str]
    person: Callable[[str], str]
    time: Callable[[datetime], str]
    age: Callable[[datetime], str]
    most_names: int | None


def _local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M %Z}"


MRKDWN = Markup(escape, "*{}*".format, mention, when, lambda time: when(time, "{ago}"), most_names=3)
PLAIN = Markup(str, str, str, _local, _local, most_names=None)
