"""What this process counts. A label is a playbook's name or one of Signoff's own codes, never an id."""

from collections.abc import Iterable

import structlog
from prometheus_client import Counter, Histogram

from signoff.cases.records import Case, Event

log = structlog.get_logger()
_MINUTES_TO_WEEKS = (1, 10, 60, 600, 3600, 4 * 3600, 86_400, 3 * 86_400, 7 * 86_400, 30 * 86_400)
_UP_TO_MINUTES = (0.01, 0.05, 0.25, 1, 2.5, 5, 15, 60, 300)

EVENTS = Counter("signoff_events", "Lines added to the event log", ["playbook", "kind"])
CASES = Histogram(
    "signoff_case_seconds",
    "From filing to the final status",
    ["playbook", "status"],
    buckets=_MINUTES_TO_WEEKS,
)
REFUSALS = Counter("signoff_refusals", "Refused commands and requests", ["playbook", "reason"])
EFFECTS = Counter("signoff_effects", "What became known of actions", ["playbook", "effect"])
FAILED_CALLS = Counter("signoff_failed_attempts", "Attempts that failed and may pass", ["playbook", "callee"])
STEPS = Histogram(
    "signoff_step_attempt_seconds", "Each attempt at a step", ["step", "outcome"], buckets=_UP_TO_MINUTES
)
TURNS = Histogram("signoff_turn_seconds", "Each turn of the model", ["playbook"], buckets=_UP_TO_MINUTES)
TOKENS = Counter("signoff_tokens", "The model's tokens for recommendations", ["playbook", "direction"])

# The events that are logged too, each with the code that tells how it went.
_LOGGED = {
    "case_filed": (),
    "round_opened": ("review_id",),
    "command_refused": ("command", "outcome"),
    "effect": ("operation_id", "effect"),
    "case_concluded": ("status",),
    "incident": ("verdict",),
}


def observe(events: Iterable[Event], case: Case | None = None) -> None:
    for event in events:
        playbook, data = event.playbook or "", event.data
        EVENTS.labels(playbook, event.kind).inc()
        match event.kind:
            case "case_concluded" if case:
                CASES.labels(playbook, data["status"]).observe((event.at - case.created_at).total_seconds())
            case "command_refused" | "forbidden":
                REFUSALS.labels(playbook, data.get("outcome", "forbidden")).inc()
            case "effect":
                EFFECTS.labels(playbook, data["effect"]).inc()
            case "attempt_failed":
                FAILED_CALLS.labels(playbook, "model" if data["call"].startswith("model-") else "tool").inc()
        if event.kind in _LOGGED and event.case_id:
            known = {"case": case.number} if case else {}
            codes = {name: data.get(name) for name in _LOGGED[event.kind]}
            log.info(event.kind, case_id=str(event.case_id), **known, **codes)


def observe_turn(playbook: str, seconds: float, input_tokens: int, output_tokens: int) -> None:
    TURNS.labels(playbook).observe(seconds)
    TOKENS.labels(playbook, "input").inc(input_tokens)
    TOKENS.labels(playbook, "output").inc(output_tokens)
