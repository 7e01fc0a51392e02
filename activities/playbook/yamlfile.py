"""Turns the text of playbook.yml into a Spec, and a place in it into a line."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, SequenceNode

from activities.playbook.errors import Location, Mistake, PlaybookError
from activities.playbook.schema import Spec
from activities.playbook.values import Json, plain

_QUOTING = 'Put quotes around text that starts with @ or #, holds ": ", or has ${...} inside [ ] or { }.'
_REFERENCE = "See docs/playbooks.md."


def read_spec(source: str, file: str) -> Spec:
    document = _read_document(source, file)
    with located(source, file):
        try:
            return Spec.model_validate(document)
        except ValidationError as error:
            raise _first_mistake(error) from None


@contextmanager
def located(source: str, file: str) -> Iterator[None]:
    """Turns a Mistake into a PlaybookError."""
    try:
        yield
    except Mistake as mistake:
        place = ".".join(map(str, mistake.location))
        problem = f"{place}: {mistake.problem}" if place else mistake.problem
        line = _line(source, mistake.location)
        raise PlaybookError(problem, file=file, line=line, remedy=mistake.remedy) from mistake.__cause__


def _read_document(source: str, file: str) -> Json:
    try:
        return plain(YAML(typ="safe", pure=True).load(source))
    except MarkedYAMLError as error:
        problem = f"This is not valid YAML: {str(error.problem).partition(' with value')[0]}."
        remedy = f"Indent with spaces and give each key once. {_QUOTING}"
        raise PlaybookError(problem, file=file, line=error.problem_mark.line + 1, remedy=remedy) from None
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise PlaybookError(f"It can't be read: {error}.", file=file, remedy=_REFERENCE) from None


def _first_mistake(failure: ValidationError) -> Mistake:
    error = failure.errors()[0]
    location = tuple(step for step in error["loc"] if step != "[key]")
    if error["type"] == "unknown_key":
        return Mistake((*location, error["ctx"]["key"]), error["msg"], error["ctx"]["remedy"])
    if error["type"] == "missing":
        return Mistake(location, "It is missing.", f"Add `{location[-1]}:`.")
    if error["input"] is None:
        return Mistake(location, "It is empty.", f"Give it a value. {_QUOTING}")
    if error["type"] == "model_type":
        return Mistake(location, "It must be keys with values.", _REFERENCE)
    return Mistake(location, error["msg"].removeprefix("Value error, ").rstrip(".") + ".", _REFERENCE)


def _line(source: str, location: Location) -> int:
    """The line of the deepest key of `location` that the file has."""
    node = YAML(typ="safe", pure=True).compose(source)
    line = 0
    for step in location:
        entries = {}
        if isinstance(node, MappingNode):
            entries = {str(key.value): (key, value) for key, value in node.value}
        elif isinstance(node, SequenceNode):
            entries = {str(index): (item, item) for index, item in enumerate(node.value)}
        if str(step) not in entries:
            break
        key, node = entries[str(step)]
        line = key.start_mark.line
    return line + 1
