"""Finds every mistake in the shape of a playbook, and sets each aside so that the rest can be checked."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import takewhile

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from signoff.playbook.errors import Location, Mistake, nearest
from signoff.playbook.schema import Spec
from signoff.playbook.values import Json

QUOTING = 'Put quotes around text that starts with @ or #, holds ": ", or has ${...} inside [ ] or { }.'
REFERENCE = "See docs/playbooks.md."
_NO_COMMAS = "Write the number without commas, as in 1000."

# These take the place of a required key that is set aside. Such a Spec is checked and never run.
_STAND_INS: dict[str, Json] = {
    "format": 1,
    "title": "-",
    "prefix": "X",
    "review": {"channel": "#-", "stages": [{"reviewers": ["@-"]}]},
    "action": {"label": "-", "run": {"mcp": "action", "tool": "action"}},
}
# Without one of these, nearly every expression would look wrong.
_NEEDED = {(), ("form",), ("evidence",)}


@dataclass
class Shape:
    spec: Spec | None = None
    mistakes: list[Mistake] = field(default_factory=list)
    set_aside: set[Location] = field(default_factory=set)

    def explains(self, mistake: Mistake) -> bool:
        """Whether a later check only complains of something that was set aside."""
        words = set(re.findall(r"\w+", f"{mistake.problem} {mistake.remedy}"))
        names = {str(location[-1]) for location in self.set_aside if location}
        return any({name, name.removesuffix("s")} & words for name in names)


def read_shape(document: Json) -> Shape:
    """Takes the faulty parts out of `document`."""
    shape = Shape()
    while True:
        try:
            spec = Spec.model_validate(document)
        except ValidationError as failure:
            known = set(shape.set_aside)
            for error in failure.errors():
                _set_aside(shape, document, error, known)
            if shape.set_aside == known or () in shape.set_aside:
                return shape
            document = _STAND_INS | document
        else:
            shape.spec = None if shape.set_aside & _NEEDED else spec
            return shape


def _set_aside(shape: Shape, document: Json, error: ErrorDetails, known: set[Location]) -> None:
    for mistake in _mistakes(error):
        place = mistake.location
        follows = any(aside[: len(place)] == place for aside in known)
        if not follows and mistake not in shape.mistakes:
            shape.mistakes.append(mistake)
        elif place in known and place[1:]:
            place = place[:-1]  # It is required, so what holds it goes too.
        shape.set_aside.add(place)
        _remove(shape, document, place)
    if error["type"] == "unknown_keys":
        # The key that was meant is not missing as well.
        for key in error["ctx"]["unknown"]:
            meant = get_close_matches(key.lower(), error["ctx"]["known"], n=1)
            shape.set_aside |= {(*error["loc"], name) for name in meant if name not in error["input"]}


def _remove(shape: Shape, document: Json, place: Location) -> None:
    # A list goes as a whole, since its later items would move to other lines.
    if place and isinstance(place[-1], int):
        place = tuple(takewhile(lambda step: isinstance(step, str), place))
        shape.set_aside.add(place)
    with suppress(LookupError, TypeError):
        for step in place[:-1]:
            document = document[step]
        del document[place[-1]]


def _mistakes(error: ErrorDetails) -> Iterator[Mistake]:
    location = tuple(step for step in error["loc"] if step != "[key]")
    if error["type"] == "unknown_keys":
        for key in error["ctx"]["unknown"]:
            if re.fullmatch(r"[\d.]+", key):
                yield Mistake((*location, key), "Inside { }, a comma ends a number.", _NO_COMMAS)
            else:
                remedy = nearest(key, error["ctx"]["known"])
                yield Mistake((*location, key), f"'{key}' is not a key here.", remedy)
    elif error["type"] == "missing":
        yield Mistake(location, "It is missing.", f"Add `{location[-1]}:`.")
    elif error["type"] == "default_factory_not_called":
        return
    elif error["input"] is None:
        yield Mistake(location, "It is empty.", f"Give it a value. {QUOTING}")
    elif error["type"] == "model_type":
        yield Mistake(location, "It must be keys with values.", REFERENCE)
    else:
        yield Mistake(
            location,
            error["msg"].removeprefix("Value error, ").rstrip(".") + ".",
            _remedy(location, error["input"]),
        )


def _remedy(location: Location, given: Json) -> str:
    if location == ("review", "channel") and re.fullmatch(r"[\w.-]+", str(given)):
        return f'Write "#{given}", with the quotes.'
    return _NO_COMMAS if re.fullmatch(r"\d+(,\d{3})+(\.\d+)?", str(given)) else REFERENCE
