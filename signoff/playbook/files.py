"""Reads the text files of a playbook."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from signoff.playbook.errors import PlaybookError

MAX_FILE_BYTES = 1_000_000


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    try:
        file = path.open(encoding="utf-8-sig")
    except OSError as error:
        remedy = "Check its name and permissions."
        raise PlaybookError(f"It can't be read: {error.strerror}.", file=str(path), remedy=remedy) from None
    with file:
        try:
            yield file
        except UnicodeDecodeError:
            raise PlaybookError("It is not UTF-8.", file=str(path), remedy="Save it as UTF-8.") from None


def read_text(path: Path) -> str:
    with open_text(path) as file:
        text = file.read(MAX_FILE_BYTES + 1)
    if len(text.encode()) > MAX_FILE_BYTES:
        raise PlaybookError("The file is over 1 MB.", file=str(path), remedy="Shorten it.")
    if "\0" in text:
        raise PlaybookError("It holds a NUL character.", file=str(path), remedy="Save it as UTF-8 text.")
    return text
