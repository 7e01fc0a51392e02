"""The keys of examples.yml."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self, TypeVar

import pydantic
from pydantic import BeforeValidator, RootModel, model_validator

from signoff.cases.operations import Effect, GrantState
from signoff.cases.outcomes import Result
from signoff.cases.records import PolicyResult
from signoff.playbook.calls import VERBS
from signoff.playbook.errors import Location, Mistake, PlaybookError, nearest
from signoff.playbook.files import read_text
from signoff.playbook.load import Playbook
from signoff.playbook.scalars import Duration, Text
from signoff.playbook.schema import Spec
from signoff.playbook.scopes import calls
from signoff.playbook.section import Section
from signoff.playbook.values import Json
from signoff.playbook.yamlfile import locate, read_yaml

EXAMPLES_FILE = "examples.yml"
Item = TypeVar("Item")
OneOrMore = Annotated[
    list[Item], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
]


class CannedAnswer(Section):
    status: int = pydantic.Field(default=200, ge=200, le=599)
    body: Json = None
    next_page: str = ""
    fault: Literal["lost", "unreachable"] | None = None
    raises: Literal["Refused", "Conflict", "TryAgain"] | None = None
    real: bool = False

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if self.given("fault", "raises", "real") and len(self.model_fields_set) > 1:
            raise ValueError("fault, raises and real each stand alone.")
        return self


class SentRequest(Section):
    get: Text | None = None
    post: Text | None = None
    put: Text | None = None
    patch: Text | None = None
    delete: Text | None = None
    with_: dict[str, Json] = pydantic.Field(default={}, alias="with")
    headers: dict[str, Text] = {}
    body: Json = None
    form: dict[str, Json] | None = None

    @model_validator(mode="after")
    def _has_one_verb(self) -> Self:
        if len(self.given(*VERBS)) > 1:
            raise ValueError("A request has one of get, post, put, patch and delete.")
        return self


class Requester(Section):
    id: Text = "UREQUESTER"
    email: Text = "requester@example.com"
    name: Text = "Requester"


class Expected(Section):
    ignored: bool | None = None
    requester: Text | None = None
    request: dict[str, Json] | None = None
    result: PolicyResult | None = None
    rules: dict[str, PolicyResult] | None = None
    reviewers: list[list[str]] | None = None
    can_approve: bool | None = None
    automatic: bool | None = None
    sent: dict[str, OneOrMore[SentRequest]] | None = None
    outcome: Result | None = None
    effect: Effect | None = None
    lasts: Duration | None = None
    grant: GrantState | None = None

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if all(value in (None, {}) for _, value in self):
            raise ValueError("It expects nothing, so it could never miss.")
        return self


class Example(Section):
    request: dict[str, Json] | None = None
    event: Json = None
    trigger: Text | None = None
    requester: Requester = Requester()
    answers: dict[str, Annotated[OneOrMore[CannedAnswer], pydantic.Field(min_length=1)]] = {}
    decision: Literal["approve", "deny", "expire", "cancel"] | None = None
    expect: Expected

    @model_validator(mode="after")
    def _has_one_start(self) -> Self:
        if len(self.given("request", "event")) != 1:
            raise ValueError("Give request, or for a trigger an event, but not both.")
        return self


class Examples(RootModel[Annotated[dict[str, Example], pydantic.Field(min_length=1)]]):
    pass


def read_examples(playbook: Playbook) -> dict[str, Example] | list[PlaybookError]:
    """By their names, or their mistakes."""
    path = playbook.folder / EXAMPLES_FILE
    try:
        source = read_text(path)
        found = read_yaml(Examples, source, str(path))
    except PlaybookError as error:
        return [error]
    if isinstance(found, list):
        return found
    mistakes = [one for name, example in found.root.items() for one in _check(playbook.spec, name, example)]
    return locate(mistakes, source, str(path)) or found.root


def name_of(location: Location) -> str:
    """What examples call a call. Only one of an example's actions runs, so they share `run` and `look_up`."""
    if location[0] == "undo":
        return "undo"
    is_taken = location[0] in ("evidence", "tools") and location[-1] in (
        "run",
        "look_up",
        "thresholds",
        "undo",
    )
    return ".".join(map(str, location)) if is_taken else str(location[-1])


def _check(spec: Spec, name: str, example: Example) -> Iterator[Mistake]:
    known = {name_of(location) for location, _ in calls(spec)}
    for place, given in ((("answers",), example.answers), (("expect", "sent"), example.expect.sent or {})):
        for call in given.keys() - known:
            yield Mistake((name, *place, call), f"The playbook has no call '{call}'.", nearest(call, known))
    trigger = example.trigger or ("" if len(spec.triggers) != 1 else next(iter(spec.triggers)))
    if example.event is not None and trigger not in spec.triggers:
        yield Mistake((name, "trigger"), "It must name one of the triggers.", nearest(trigger, spec.triggers))
