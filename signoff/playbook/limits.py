"""What a playbook's rules imply for the thresholds that they use as limits."""

from collections.abc import Iterator, Mapping

from signoff.playbook.expressions import evaluate, whole
from signoff.playbook.schema import Rule, Spec
from signoff.playbook.values import Json, as_text, is_number


def uses(spec: Spec, column: str) -> Iterator[tuple[Rule, str]]:
    """Each rule that has the column as a limit, with that limit's key."""
    for rule in spec.rules.values():
        for key, limit in rule.limits.items():
            if (expression := whole(limit)) and expression.source == f"threshold.{column}":
                yield rule, key


def percent_problem(spec: Spec, column: str, text: str, value: Json) -> str | None:
    """Why a value that was written as a percentage can't be one."""
    if not (text.strip().endswith("%") and is_number(value)):
        return None
    formats = {rule.format for rule, _ in uses(spec, column)}
    if formats and "percent" not in formats:
        return f"No rule shows {column} as a percentage. Leave out the %, or give its rule `format: percent`."
    return "A percentage can't be negative." if value < 0 else None


def crossed(spec: Spec, table: Mapping[str, dict[str, Json]]) -> Iterator[str]:
    """A warning for each decline limit that is stricter than its refer limit."""
    for row, cells in table.items():
        for name, rule in spec.rules.items():
            for side, sign in (("above", 1), ("below", -1)):
                refer, decline = (
                    evaluate(rule.limits.get(f"{result}_{side}"), {"threshold": cells})
                    for result in ("refer", "decline")
                )
                if is_number(refer) and is_number(decline) and sign * decline < sign * refer:
                    yield (
                        f"In row {row}, {name} declines {side} {as_text(decline)}, which is stricter than "
                        f"its refer limit of {as_text(refer)}. So it never refers."
                    )
