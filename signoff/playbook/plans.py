"""What a playbook asks for, given the facts: arguments, reviewers, drafts and the action."""

import json

from pydantic import BaseModel

from signoff.playbook import queries
from signoff.playbook.calls import Call
from signoff.playbook.errors import InputError
from signoff.playbook.expressions import (
    Expression,
    Facts,
    evaluate,
    expressions_in,
    parts,
    references,
    roots,
    unknown_in,
    whole,
)
from signoff.playbook.forms import clean, show
from signoff.playbook.scalars import as_reviewer
from signoff.playbook.schema import Action, Field, Spec
from signoff.playbook.values import Json


class Stage(BaseModel):
    reviewers: list[str]
    quorum: int


class PlannedAction(BaseModel):
    label: str
    arguments: dict[str, Json]
    shown: dict[str, str]
    unknown: list[str]
    by_caller: bool = False


def arguments(call: Call | Action, facts: Facts) -> dict[str, Json]:
    return {name: evaluate(template, facts) for name, template in call.with_.items()}


def inputs(call: Call, facts: Facts) -> dict[str, Json]:
    """All the values that make one use of a call differ from another."""
    in_path = {part.source: part.value(facts) for part in parts(call.path) if isinstance(part, Expression)}
    named = references([call.headers, call.body, call.form, call.on_the_answer])
    others = {name: evaluate(f"${{{name}}}", facts) for name in sorted(named) if roots({name}) <= set(facts)}
    return arguments(call, facts) | in_path | others


def needs(spec: Spec, evidence: str) -> set[str]:
    return spec.evidence[evidence].variables.intersection(spec.evidence)


def reply_fields(action: Action) -> set[str]:
    """The fields of the reply that are used after the send. An empty name stands for all of it."""
    templates = [action.delivered_when, action.failed_when]
    templates += [*action.look_up.sent, *action.look_up.on_the_answer] if action.look_up else []
    return {[*name.split("."), ""][1] for name in references(templates) if roots({name}) == {"reply"}}


def select_decides(look_up: Call) -> bool:
    """Whether its `select` tests the answer. One that only names parts of it says nothing of the action."""
    return any(one.names != {one.source} for one in expressions_in(look_up.select))


def stages(spec: Spec, facts: Facts) -> list[Stage]:
    """The stages that apply. One whose reviewers are all unknown stays, and admits nobody."""
    found = []
    for stage in spec.review.stages:
        if evaluate(stage.when, facts) is not False:
            values = [evaluate(entry, facts) for entry in stage.reviewers]
            named = (item for value in values for item in (value if isinstance(value, list) else [value]))
            reviewers = dict.fromkeys(map(as_reviewer, named))
            found.append(Stage(reviewers=[entry for entry in reviewers if entry], quorum=stage.quorum))
    return found


def plan(spec: Spec, action: Action, facts: Facts) -> PlannedAction:
    if action.run is None:
        proposed = facts.get("proposed")
        return PlannedAction(
            label=_render(spec, action.label, facts),
            arguments=proposed or {},
            shown={"arguments": exact_json(proposed)},
            unknown=["the caller's proposed action"] if proposed is None else [],
            by_caller=True,
        )
    values = arguments(action, facts)
    unknown = [name for name, value in values.items() if value is None]
    return PlannedAction(
        label=_render(spec, action.label, facts),
        arguments=values,
        shown={name: show(field_of(spec, whole(action.with_[name])), values[name]) for name in values},
        # Nobody should approve what can't be sent, such as a fraction of a cent.
        unknown=unknown or unknown_in(action.run.sent, {"action": values, "operation_id": "id"}),
    )


def exact_json(value: Json) -> str:
    """Characters that hide or reorder text are spelt out."""
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return "".join(char if char.isprintable() or char == "\n" else json.dumps(char)[1:-1] for char in text)


def summary(spec: Spec, facts: Facts) -> str:
    if spec.summary:
        return _render(spec, spec.summary, facts)
    request = facts.get("request", {})
    return " · ".join(show(spec.form[name], request[name]) for name in spec.key if name in request)


def drafts_without_model(spec: Spec, facts: Facts) -> dict[str, Json]:
    """Each draft field from its template. One that is unknown or does not fit its field is None."""
    drafts = {}
    for name, field in spec.draft.items():
        try:
            drafts[name] = clean({name: field}, {name: evaluate(field.without_model, facts)}).get(name)
        except InputError:
            drafts[name] = None
    return drafts


def fetches_by(look_up: Call, variables: set[str]) -> bool:
    """A query string doesn't count: a service ignores a filter that it doesn't know."""
    if look_up.http:
        for part in parts(look_up.path):
            if isinstance(part, Expression) and variables & roots(part.names):
                return True
            if isinstance(part, str) and "?" in part:
                break
        return False
    if look_up.with_:
        return bool(variables & roots(references(look_up.with_)))
    return bool(look_up.python) or "operation_id" in queries.parameters(look_up.query)


def field_of(spec: Spec, expression: Expression | None) -> Field | None:
    """The form or draft field, when the expression is just its name."""
    root, _, name = (expression.source if expression else "").partition(".")
    if root == "request":
        return spec.form.get(name)
    return spec.draft.get(name) if root == "draft" else None


def _render(spec: Spec, template: str, facts: Facts) -> str:
    """Text for people, in which money is formatted and an unknown part says so."""
    return "".join(
        part if isinstance(part, str) else show(field_of(spec, part), part.value(facts))
        for part in parts(template)
    ).strip()
