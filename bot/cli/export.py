"""`signoff export`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Annotated, BinaryIO, cast

from typer import Option

from bot.cli.output import fail

if TYPE_CHECKING:
    from bot.services.context import Signoff

_TIMES = ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%S%z"]


class Format(StrEnum):
    jsonl = "jsonl"
    csv = "csv"


def export(
    since: Annotated[
        datetime | None, Option(help="From this date or time, in UTC.", formats=_TIMES, metavar="DATE")
    ] = None,
    until: Annotated[
        datetime | None, Option(help="Before this date or time.", formats=_TIMES, metavar="DATE")
    ] = None,
    playbook: Annotated[str | None, Option(help="Only this playbook's.")] = None,
    person: Annotated[
        str | None, Option(help="The cases that this user id or email filed or acted on.")
    ] = None,
    format: Annotated[
        Format, Option(help="JSON Lines, or CSV that is safe in a spreadsheet.")
    ] = Format.jsonl,
    output: Annotated[Path | None, Option("--output", "-o", help="A file, in place of stdout.")] = None,
) -> None:
    """Write the event log, with what reviewers saw and said and what was done."""
    from bot.cli import operator
    from bot.services.admin import exporting
    from signoff.store.export import Selection

    everything = Selection()
    asked = Selection(_zoned(since or everything.since), _zoned(until or everything.until), playbook, person)

    async def run(signoff: "Signoff", actor: str) -> None:
        selection = await exporting.checked(signoff, asked)
        with _opened(output) as stream:
            await exporting.write(signoff, actor, selection, format == Format.csv, stream)

    try:
        operator.run(run)
    except BrokenPipeError:
        raise  # The reader has had enough, as `head` does. Typer ends quietly.
    except OSError as error:
        fail(f"{output or 'The export'} can't be written: {error.strerror}.")


def _zoned(time: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=UTC)


@contextmanager
def _opened(path: Path | None) -> Iterator[BinaryIO]:
    """A file appears only when it is whole, and only its owner can read it."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.exists() and not path.is_file():
        raise OSError(0, "it is not a regular file")
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
        try:
            yield cast(BinaryIO, draft.file)
            draft.flush()
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)
