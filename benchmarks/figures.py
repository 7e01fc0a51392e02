"""What a measure hands back, and how it sums up samples."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


class Failed(Exception):
    """What was to be timed didn't happen, so there is no figure."""


@dataclass(frozen=True)
class Result:
    headline: dict[str, float]
    details: Json


def milliseconds(seconds: Sequence[float]) -> dict[str, float]:
    """Percentiles are by nearest rank, so the p99 of under 100 samples is their maximum."""
    ordered = sorted(1000 * sample for sample in seconds)
    ranks = {"p95": 0.95, "p99": 0.99, "max": 1}
    tail = {name: ordered[math.ceil(share * len(ordered)) - 1] for name, share in ranks.items()}
    return {"samples": len(ordered), "median": statistics.median(ordered), **tail}
