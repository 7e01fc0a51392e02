"""Finds and loads the playbook that a command names."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.output import SHIPPED_PLAYBOOKS, fail

if TYPE_CHECKING:
    from signoff.playbook.load import Playbook

PlaybookName = Annotated[
    str,
    typer.Argument(metavar="PLAYBOOK", help="A folder, or the name of a shipped or SIGNOFF_PLAYBOOKS one."),
]

PlaybookNames = Annotated[
    list[str] | None,
    typer.Argument(help="Folders or names. By default SIGNOFF_PLAYBOOKS, or else the current folder."),
]


def folders_named(playbooks: list[str] | None) -> list[Path]:
    return [folder for one in playbooks or _installed() or ["."] for folder in _folders(str(one))]


def load_named(playbook: str) -> "Playbook":
    from signoff.playbook.load import examine

    folder, *others = _folders(playbook)
    if others:
        fail(f"{playbook} holds several playbooks. Name one, such as {folder}.")
    found = examine(folder)
    if isinstance(found, list):
        fail("\n".join(map(str, found)))
    return found


def _installed() -> list[Path]:
    paths = map(str.strip, os.environ.get("SIGNOFF_PLAYBOOKS", "").split(os.pathsep))
    return [Path(path) for path in paths if path]


def _folders(playbook: str) -> list[Path]:
    from signoff.playbook.errors import PlaybookError, nearest
    from signoff.playbook.load import folders_in

    given = Path(playbook)
    try:
        return folders_in(given.parent if given.is_file() and given.stem == "playbook" else given)
    except PlaybookError as error:
        no_folder = error
    try:
        known = {
            one.name: one for path in (SHIPPED_PLAYBOOKS, *_installed()) for one in folders_in(path.resolve())
        }
    except PlaybookError as error:
        fail(f"SIGNOFF_PLAYBOOKS: {error}")
    if playbook not in known:
        fail(
            no_folder if given.exists() else f"There is no playbook '{playbook}'. {nearest(playbook, known)}"
        )
    return [known[playbook]]
