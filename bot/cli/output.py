"""What the commands share: mostly printing, in which what people wrote can't steer the terminal."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from pydantic_core import to_jsonable_python
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

SHIPPED_PLAYBOOKS = Path(__file__).parents[2] / "playbooks"
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
_PIPE_WIDTH = 200


def fail(message: object) -> NoReturn:
    say(str(message), err=True)
    raise typer.Exit(1)


def inert(text: str) -> str:
    from signoff.playbook.invisible import spelled_out

    # In a terminal these two move the cursor.
    return spelled_out(text).replace("\t", "⟨U+0009⟩").replace("\r", "⟨U+000D⟩")


def say(text: str, *, err: bool = False) -> None:
    Console(stderr=err).print(Text(inert(text)), soft_wrap=True)


def as_json(value: object) -> None:
    print(json.dumps(to_jsonable_python(value), indent=2))


def table(headings: Sequence[str], rows: Iterable[Iterable[object]], *, err: bool = False) -> None:
    columns = (Column(Text(inert(heading)), overflow="fold") for heading in headings)
    shown = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        shown.add_row(*(Text(inert(_cell(value))) for value in row))
    console = Console(stderr=err)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    console.print(shown)


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M %Z}"
    return "" if value is None else str(value)
