"""Reads the text files of a playbook."""

from pathlib import Path

from activities.playbook.errors import PlaybookError

MAX_FILE_BYTES = 1_000_000


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise PlaybookError("The file is over 1 MB.", file=str(path), remedy="Shorten it.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        remedy = "Check its name and permissions."
        raise PlaybookError(f"It can't be read: {error.strerror}.", file=str(path), remedy=remedy) from None
    except UnicodeDecodeError:
        raise PlaybookError("It is not UTF-8.", file=str(path), remedy="Save it as UTF-8.") from None
    if "\0" in text:
        raise PlaybookError("It holds a NUL character.", file=str(path), remedy="Save it as UTF-8 text.")
    return text
