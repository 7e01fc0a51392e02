"""Printing. What people wrote stays text: it can't style the output or steer the terminal."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime

from pydantic_core import to_jsonable_python
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from signoff.playbook.invisible import spelled_out

_PIPE_WIDTH = 200


def inert(text: str) -> str:
    # In a terminal these two move the cursor.
    return spelled_out(text).replace("\t", "⟨U+0009⟩").replace("\r", "⟨U+000D⟩")


def say(text: str, *, err: bool = False) -> None:
    Console(stderr=err).print(Text(inert(text)), soft_wrap=True)


def as_json(value: object) -> None:
    print(json.dumps(to_jsonable_python(value), indent=2))


def table(headings: Sequence[str], rows: Iterable[Iterable[object]], *, err: bool = False) -> None:
    columns = (Column(Text(inert(heading)), overflow="fold") for heading in headings)
    drawn = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        drawn.add_row(*(Text(inert(_cell(value))) for value in row))
    console = Console(stderr=err)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    console.print(drawn)


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M %Z}"
    return "" if value is None else str(value)
