"""Building blocks for checking JSON. A check yields each problem with a JSON pointer, as Slack does."""

import re
from collections.abc import Callable, Iterator
from typing import Any

Check = Callable[[Any, str], Iterator[str]]


def problem(what: str, at: str) -> str:
    return f"{what} [json-pointer:{at}]"


def rule(holds: Callable[[Any], object], otherwise: str) -> Check:
    def check(value: Any, at: str) -> Iterator[str]:
        if not holds(value):
            yield problem(otherwise, at)

    return check


def one_of(*allowed: str) -> Check:
    return rule(lambda value: value in allowed, f"must be one of {', '.join(allowed)}")


def integer(least: int, most: int) -> Check:
    return rule(lambda value: type(value) is int and least <= value <= most, f"must be {least} to {most}")


def matching(pattern: str) -> Check:
    return rule(
        lambda value: isinstance(value, str) and re.fullmatch(pattern, value), f"must match {pattern}"
    )


def string(most: int, least: int = 1) -> Check:
    def check(value: Any, at: str) -> Iterator[str]:
        if not isinstance(value, str):
            yield problem("must provide a string", at)
        elif len(value) < least:
            yield problem(f"must be more than {least - 1} characters", at)
        elif len(value) > most:
            yield problem(f"must be less than {most + 1} characters", at)

    return check


def array(item: Check, most: int, least: int = 1) -> Check:
    def check(value: Any, at: str) -> Iterator[str]:
        if not isinstance(value, list):
            yield problem("must provide an array", at)
        elif len(value) < least:
            yield problem(f"must provide at least {least} items", at)
        elif len(value) > most:
            yield problem(f"no more than {most} items allowed", at)
        else:
            for index, each in enumerate(value):
                yield from item(each, f"{at}/{index}")

    return check


def record(*required: str, **fields: Check) -> Check:
    """An object with these fields and no others."""

    def check(value: Any, at: str) -> Iterator[str]:
        if not isinstance(value, dict):
            yield problem("must provide an object", at)
            return
        yield from (problem(f"missing required field: {name}", at) for name in required if name not in value)
        for name, each in value.items():
            if name in fields:
                yield from fields[name](each, f"{at}/{name}")
            else:
                yield problem(f"invalid additional property: {name}", at)

    return check


def by_type(**checks: Check) -> Check:
    """An object whose `type` picks the check for its other fields."""

    def check(value: Any, at: str) -> Iterator[str]:
        if not isinstance(value, dict):
            yield problem("must provide an object", at)
        elif (kind := str(value.get("type"))) not in checks:
            yield problem(f"unsupported type: {kind}", f"{at}/type")
        else:
            yield from checks[kind]({name: each for name, each in value.items() if name != "type"}, at)

    return check


def in_turn(*checks: Check) -> Check:
    """Stops at the first check that fails, so each can rely on those before it."""

    def check(value: Any, at: str) -> Iterator[str]:
        for each in checks:
            if problems := list(each(value, at)):
                yield from problems
                return

    return check


def unique(name: str) -> Check:
    def check(items: Any, at: str) -> Iterator[str]:
        seen = set()
        for index, item in enumerate(items):
            if name in item and str(item[name]) in seen:
                yield problem(f'`{name}` "{item[name]}" already exists', f"{at}/{index}/{name}")
            seen.add(str(item.get(name)))

    return check


BOOLEAN = rule(lambda value: isinstance(value, bool), "must provide a boolean")
UNCHECKED = rule(lambda _: True, "")
