"""Durations as people write and read them. A field or an expression holds one as a number of seconds."""

import re
from decimal import Decimal

from signoff.playbook.values import Json, is_number

MAX_SECONDS = 10 * 366 * 86400
_SECONDS = {"w": 7 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1}
_UNIT = "w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?"
_PART = rf"(\d{{1,10}}(?:\.\d{{1,4}})?) ?({_UNIT})"


def read_seconds(text: str) -> int:
    """Of "1h30m" or "90 minutes". A bare number could be any unit. Raises ValueError."""
    words = " ".join(text[:100].lower().split())
    if not re.fullmatch(rf"{_PART}(?:,? ?(?:and )?{_PART})*", words, re.ASCII):
        raise ValueError(f"'{text[:100]}' is not a duration such as 30m, 4h or 2d.")
    seconds = sum(Decimal(count) * _SECONDS[unit[0]] for count, unit in re.findall(_PART, words))
    if not 1 <= seconds <= MAX_SECONDS:
        raise ValueError("A duration is from one second to ten years.")
    return round(seconds)


def seconds_in(value: Json) -> int:
    """Of a number of seconds, or of text. Raises ValueError."""
    return read_seconds(f"{value:.4f}s" if is_number(value) else str(value))


def show_seconds(seconds: float) -> str:
    whole = int(seconds)
    parts = {"d": whole // 86400, "h": whole // 3600 % 24, "m": whole // 60 % 60, "s": whole % 60}
    return " ".join(f"{count}{unit}" for unit, count in parts.items() if count) or "0s"
