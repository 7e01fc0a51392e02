"""Mistakes in a playbook, told with their place and remedy, and in what is put into its fields."""

from collections.abc import Iterable
from dataclasses import dataclass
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


class InputError(ValueError):
    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__(" ".join(f"{name}: {problem}" for name, problem in problems.items()))
        self.problems = problems


@dataclass(frozen=True)
class Mistake:
    """A problem at a key of playbook.yml. The loader adds the file and the line."""

    location: Location
    problem: str
    remedy: str


def nearest(name: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among the known ones."""
    names = sorted(known)
    if match := get_close_matches(name.lower(), names, n=1):
        return f"Did you mean '{match[0]}'?"
    return f"Use one of: {', '.join(names)}." if names else "None is defined."
