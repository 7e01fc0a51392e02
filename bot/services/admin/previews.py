"""What a draft of the thresholds would do, worked out over a bounded number of cases."""

import asyncio
from collections import Counter

from pydantic import BaseModel

from bot.services import access
from bot.services.admin.inputs import playbook_called
from bot.services.admin.policy_changes import Draft
from bot.services.context import Signoff
from signoff.cases.records import Values
from signoff.playbook import limits, policy, thresholds
from signoff.store import policies

MAX_OPEN = 20_000
MAX_PAST = 500
MAX_WARNINGS = 5


class Preview(BaseModel):
    """`moves` counts the changed results, as in {"refer to approve": 3}."""

    open_checked: int = 0
    all_open_checked: bool = True
    voided: int = 0
    past_checked: int = 0
    changed: int = 0
    moves: dict[str, int] = {}
    warnings: list[str] = []

    @property
    def sentences(self) -> list[str]:
        among = f"the {'' if self.all_open_checked else 'newest '}{self.open_checked:,} under review"
        voids = f"It voids {_counted(self.voided, 'open case')} of {among}."
        voids += "" if self.all_open_checked else " There are more, which were not checked."
        voids += " Each gets a new round, and its approvals so far lapse." if self.voided else ""
        if not self.past_checked:
            return [voids, "There are no past results to compare with."]
        moves = ", ".join(f"{count:,} from {move}" for move, count in self.moves.items())
        past = (
            f"It would have changed {_counted(self.changed, 'past result')} "
            f"in the latest {_counted(self.past_checked, 'closed case')}"
        )
        return [voids, f"{past}: {moves}." if moves else f"{past}."]


async def preview(signoff: Signoff, actor: str, draft: Draft) -> Preview:
    await access.require(signoff, actor, "change_policy")
    database, result, moves = signoff.database, Preview(), Counter[str]()
    crossed = limits.crossed(playbook_called(signoff, draft.playbook).spec, draft.thresholds)
    result.warnings = list(crossed)[:MAX_WARNINGS]
    by_row: dict[tuple[str, str], Values] = {}

    async def applied(hash: str, request: Values) -> Values:
        await asyncio.sleep(0)  # Lets clicks through during a long preview.
        spec = (await signoff.library.pinned(database, hash)).spec
        key = (hash, thresholds.row_name(spec, draft.thresholds, request))
        if key not in by_row:
            by_row[key] = thresholds.applied(spec, draft.thresholds, request)
        return by_row[key]

    seen = 0
    async for round in policies.live_rounds(database, draft.playbook, MAX_OPEN + 1):
        seen += 1
        if round.applied is not None and seen <= MAX_OPEN:
            result.open_checked += 1
            result.voided += await applied(round.playbook_hash, round.request) != round.applied
    # The actor's own cases are left out, or trying one limit after another would reveal their evidence.
    async for past in policies.past_results(database, draft.playbook, actor, MAX_PAST):
        spec = (await signoff.library.pinned(database, past.playbook_hash)).spec
        facts = past.facts | {"threshold": await applied(past.playbook_hash, past.facts["request"])}
        result.past_checked += 1
        if (would_be := policy.evaluate(spec, facts).result) != past.policy_result:
            moves[f"{past.policy_result} to {would_be}"] += 1
    result.all_open_checked, result.changed, result.moves = seen <= MAX_OPEN, moves.total(), dict(moves)
    return result


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
