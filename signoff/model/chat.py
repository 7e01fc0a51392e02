"""The model's part in chat. Whatever doesn't fit in one of its replies is left out."""

import contextlib

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from signoff.cases.records import Reason, Values
from signoff.model.claude import Reply
from signoff.model.prompt import OTHER_SOURCES
from signoff.playbook import forms, privacy
from signoff.playbook.schema import Spec

_VALUES = TypeAdapter(Values)


class _Explanation(BaseModel):
    points: list[Reason] = Field(min_length=1)


def points(reply: Reply, evidence_ids: list[str]) -> list[Reason]:
    """Nothing, unless every point cites what the model was shown."""
    try:
        given = _Explanation.model_validate_json(_text(reply)).points
    except ValidationError:
        return []
    known = {*evidence_ids, *OTHER_SOURCES}
    return given if all(point.evidence and set(point.evidence) <= known for point in given) else []


def may_read_descriptions(spec: Spec) -> bool:
    """A field that is kept from the model can't be taken out of free text before its value is known."""
    return spec.model is not None and not privacy.overlapping(privacy.kept_from(spec, "model"), {"request"})


def form_values(spec: Spec, reply: Reply) -> Values:
    try:
        given = _VALUES.validate_json(_text(reply))
    except ValidationError:
        return {}
    values: Values = {}
    for name, field in spec.form.items():
        with contextlib.suppress(forms.InputError):
            values |= forms.clean({name: field}, {name: given.get(name)})
    return values


def _text(reply: Reply) -> str:
    blocks = reply.content if reply.stop_reason == "end_turn" else []
    return "".join(block["text"] for block in blocks if block.get("type") == "text")
