"""Sends a recheck to the cases that a new policy, a deploy or a resume affects."""

import uuid

from bot.services.access import SIGNOFF
from bot.services.commands import new_command, submit
from bot.services.context import Signoff
from signoff.playbook import thresholds
from signoff.store import policies

BATCH = 200


class Rechecks:
    def __init__(self, signoff: Signoff) -> None:
        self._signoff = signoff
        self._spread_to_held: dict[str, int] = {}

    async def run(self) -> None:
        signoff = self._signoff
        for state in (await policies.states(signoff.database)).values():
            await self._spread(state, held=False)
            # Once a revision, because no index tells which held approvals are behind.
            if self._spread_to_held.get(state.playbook) != state.revision:
                await self._spread(state, held=True)
                self._spread_to_held[state.playbook] = state.revision
        for case_id in await policies.resumed_cases(signoff.database, BATCH):
            await self._recheck(case_id)

    async def _spread(self, state: policies.State, *, held: bool) -> None:
        database, library = self._signoff.database, self._signoff.library
        while rounds := await policies.unchecked_rounds(database, state, BATCH, held=held):
            table, unaffected = await library.thresholds(database, state.playbook, state.policy_version), []
            for round in rounds:
                spec = (await library.pinned(database, round.playbook_hash)).spec
                same_reviewers = round.policy_checked >= state.review_revision
                if same_reviewers and thresholds.applied(spec, table, round.request) == round.applied:
                    unaffected.append(round.review_id)
                else:
                    await self._recheck(round.case_id)
            await policies.mark_checked(database, unaffected, state.revision)
            if len(rounds) < BATCH:
                return

    async def _recheck(self, case_id: uuid.UUID) -> None:
        await submit(self._signoff, new_command(uuid.uuid4().hex, case_id, "recheck", SIGNOFF))
