"""Turns the text of playbook.yml into a document, and a place in it into a line."""

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from signoff.playbook.errors import Location, Mistake, PlaybookError
from signoff.playbook.shape import QUOTING, REFERENCE
from signoff.playbook.values import Json, plain


def locate(mistakes: list[Mistake], source: str, file: str) -> list[PlaybookError]:
    root = YAML(typ="safe", pure=True).compose(source) if mistakes else None
    errors = []
    for mistake in mistakes:
        place = ".".join(map(str, mistake.location))
        problem = f"{place}: {mistake.problem}" if place else mistake.problem
        errors.append(
            PlaybookError(problem, file=file, line=_line(root, mistake.location), remedy=mistake.remedy)
        )
    return errors


def line_of(source: str, location: Location) -> int:
    return _line(YAML(typ="safe", pure=True).compose(source), location)


def read_document(source: str, file: str) -> Json:
    try:
        return plain(YAML(typ="safe", pure=True).load(source))
    except MarkedYAMLError as error:
        problem = f"This is not valid YAML: {str(error.problem).partition(' with value')[0]}."
        remedy = f"Indent with spaces and give each key once. {QUOTING}"
        raise PlaybookError(problem, file=file, line=error.problem_mark.line + 1, remedy=remedy) from None
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise PlaybookError(f"It can't be read: {error}.", file=file, remedy=REFERENCE) from None


def _line(node: Node | None, location: Location) -> int:
    """The line of the deepest key of `location` that the file has."""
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
