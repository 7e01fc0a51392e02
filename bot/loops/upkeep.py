"""Reads changed thresholds, and wakes the cases that a new policy, a deploy or a resume affects."""

import asyncio
import uuid

from bot.loops.sources import report_thresholds
from bot.services.access import SIGNOFF
from bot.services.commands import command_id, new_command, submit
from bot.services.context import Signoff
from signoff.playbook import thresholds
from signoff.playbook.errors import PlaybookError
from signoff.playbook.load import Playbook
from signoff.playbook.thresholds import Table
from signoff.store import upkeep
from signoff.store.library import import_thresholds

BATCH = 200


class Upkeep:
    def __init__(self, signoff: Signoff) -> None:
        self._signoff = signoff
        # Compared with this process's own last read, so that two deploys don't undo each other's import.
        self._last_read: dict[str, Table | str] = dict(signoff.library.files_at_start)
        self._spread_to_held: dict[str, int] = {}

    async def run(self) -> None:
        signoff = self._signoff
        for playbook in signoff.library.own.values():
            if playbook in signoff.library.installed.values() and not thresholds.is_sourced(playbook.spec):
                await self._poll(playbook)
        for state in await upkeep.revisions(signoff.database):
            await self._spread(state, held=False)
            # Once a revision, because no index tells which held approvals are behind.
            if self._spread_to_held.get(state.playbook) != state.revision:
                await self._spread(state, held=True)
                self._spread_to_held[state.playbook] = state.revision
        for case_id in await upkeep.resumed_cases(signoff.database, BATCH):
            await self._recheck(case_id)

    async def _poll(self, playbook: Playbook) -> None:
        read: Table | str
        try:
            read = await asyncio.to_thread(thresholds.read_table, playbook)
        except PlaybookError as error:
            read = str(error)
        if read == self._last_read[playbook.name]:
            return
        if isinstance(read, str):
            await report_thresholds(self._signoff, playbook, read, command_id(read))
        else:
            async with self._signoff.database.transaction() as connection:
                await import_thresholds(connection, playbook, read)
        self._last_read[playbook.name] = read

    async def _spread(self, state: upkeep.Revision, *, held: bool) -> None:
        database, library = self._signoff.database, self._signoff.library
        while rounds := await upkeep.unchecked_rounds(database, state, BATCH, held=held):
            table, unaffected = await library.thresholds(database, state.playbook, state.policy_version), []
            for round in rounds:
                spec = (await library.pinned(database, round.playbook_hash)).spec
                same_reviewers = round.policy_checked >= state.review_revision
                if same_reviewers and thresholds.applied(spec, table, round.request) == round.applied:
                    unaffected.append(round.review_id)
                else:
                    await self._recheck(round.case_id)
            await upkeep.mark_checked(database, unaffected, state.revision)
            if len(rounds) < BATCH:
                return

    async def _recheck(self, case_id: uuid.UUID) -> None:
        await submit(self._signoff, new_command(uuid.uuid4().hex, case_id, "recheck", SIGNOFF))
