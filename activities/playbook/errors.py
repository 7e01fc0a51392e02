"""Mistakes in a playbook, told with their place and remedy."""

from collections.abc import Iterable
from difflib import get_close_matches

Location = tuple[str | int, ...]


class PlaybookError(Exception):
    def __init__(self, problem: str, *, file: str, line: int | None = None, remedy: str = "") -> None:
        place = f"{file}:{line}" if line else file
        super().__init__(f"{place}: {problem} {remedy}".rstrip())
        self.problem = problem
        self.file = file
        self.line = line
        self.remedy = remedy


class Mistake(Exception):
    """A problem at a key of playbook.yml. The loader adds the file and the line."""

    def __init__(self, location: Location, problem: str, remedy: str = "") -> None:
        super().__init__(problem)
        self.location = location
        self.problem = problem
        self.remedy = remedy


def nearest(name: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among the known ones."""
    names = sorted(known)
    if match := get_close_matches(name.lower(), names, n=1):
        return f"Did you mean '{match[0]}'?"
    return f"Use one of: {', '.join(names)}." if names else "None is defined."
