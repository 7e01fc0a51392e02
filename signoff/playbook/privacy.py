"""Which fields a playbook keeps from whom, and which of its templates use them."""

from typing import Literal

from signoff.playbook.expressions import references
from signoff.playbook.schema import Spec
from signoff.playbook.values import Json

Audience = Literal["model", "slack"]


def kept_from(spec: Spec, audience: Audience) -> list[str]:
    """The model's words go to Slack, and no filter catches a paraphrase. So it sees no more than Slack."""
    return [*spec.keep_from.slack, *(spec.keep_from.model if audience == "model" else [])]


def overlapping(paths: list[str], names: set[str]) -> list[str]:
    """The paths that are one of the names, lie inside one, or hold one."""
    return [
        path
        for path in paths
        if any(f"{path}.".startswith(f"{name}.") or name.startswith(f"{path}.") for name in names)
    ]


def used_by(paths: list[str], template: Json) -> list[str]:
    return overlapping(paths, references(template))
