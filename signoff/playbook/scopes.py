"""Lists the templates and calls of a playbook, with the names that each may use."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from signoff.playbook.errors import Location
from signoff.playbook.schema import Action, Call, Spec
from signoff.playbook.values import Json

# Each variable's members, or None where they are known only at run time.
Scope = dict[str, Collection[str] | None]


class Template(NamedTuple):
    location: Location
    value: Json
    scope: Scope


def templates(spec: Spec) -> Iterator[Template]:
    request: Scope = {"request": spec.form}
    gathered = request | dict.fromkeys(spec.evidence)
    # Rules and stages never see a draft: the model must not sway the policy or pick its reviewers.
    for_rules = gathered | ({"threshold": spec.thresholds.values} if spec.thresholds else {})
    handed_in = {"supplied": "evidence", "proposed": "action"}
    for_rules |= {name: None for name, part in handed_in.items() if part in spec.takes}
    everything = for_rules | {"draft": spec.draft}

    for name, evidence in spec.evidence.items():
        yield from _of_call(("evidence", name), evidence, gathered)
    for name, tool in spec.tools.items():
        yield from _of_call(("tools", name), tool, request | {"input": tool.parameters})
    if spec.thresholds:
        yield Template(("thresholds", "row"), spec.thresholds.row, request)
    for name, rule in spec.rules.items():
        for key, value in {"value": rule.value, **rule.limits}.items():
            yield Template(("rules", name, key), value, for_rules)
    for index, stage in enumerate(spec.review.stages):
        yield Template(("review", "stages", index, "reviewers"), stage.reviewers, for_rules)
        yield Template(("review", "stages", index, "when"), stage.when, for_rules)
    for name, field in spec.draft.items():
        yield Template(("draft", name, "without_model"), field.without_model, for_rules)
    yield Template(("summary",), spec.summary, everything)
    for key, action in spec.actions.items():
        yield from _of_action(key, action, everything)


def calls(spec: Spec) -> Iterator[tuple[Location, Call]]:
    yield from ((("evidence", name), call) for name, call in spec.evidence.items())
    yield from ((("tools", name), call) for name, call in spec.tools.items())
    if spec.thresholds and spec.thresholds.call:
        yield ("thresholds",), spec.thresholds.call
    for key, action in spec.actions.items():
        if action.run:
            yield (key, "run"), action.run
        if action.look_up:
            yield (key, "look_up"), action.look_up


def argument_names(spec: Spec, location: Location, call: Call) -> Collection[str]:
    return ("action", "operation_id") if location[0] in spec.actions and not call.with_ else call.with_


def _of_call(location: Location, call: Call, scope: Scope) -> Iterator[Template]:
    yield Template((*location, call.method.lower()), call.path, scope)
    for name, value in call.with_.items():
        yield Template((*location, "with", name), value, scope)


def _of_action(key: str, action: Action, scope: Scope) -> Iterator[Template]:
    yield Template((key, "label"), action.label, scope)
    for name, value in action.with_.items():
        yield Template((key, "with", name), value, scope)
    arguments = action.with_ if action.run else None
    approved: Scope = {"action": arguments, "operation_id": ()}
    if action.run:
        yield from _of_call((key, "run"), action.run, approved)
    if action.look_up:
        yield from _of_call((key, "look_up"), action.look_up, approved)
    for name in ("delivered_when", "failed_when"):
        yield Template((key, name), getattr(action, name), approved | {"found": None})
