"""What the commands share."""

from pathlib import Path
from typing import Annotated, NoReturn

import typer

SHIPPED_PLAYBOOKS = Path(__file__).parents[2] / "playbooks"
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def fail(message: object) -> NoReturn:
    from bot.cli import output

    output.say(str(message), err=True)
    raise typer.Exit(1)
