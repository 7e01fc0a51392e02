"""Reads changed thresholds, and wakes the cases that a new policy or the end of a pause affects."""

import asyncio
import uuid

from activities.playbook import thresholds
from activities.playbook.errors import PlaybookError
from activities.playbook.load import Playbook
from activities.playbook.thresholds import Table
from activities.store import upkeep
from activities.store.library import import_thresholds
from bot.loops.sources import report_thresholds
from bot.operations.access import SIGNOFF
from bot.operations.commands import command_id, new_command, submit
from bot.operations.signoff import Signoff

BATCH = 200


class Upkeep:
    def __init__(self, signoff: Signoff) -> None:
        self._signoff = signoff
        # Compared with this process's own last read, so that two deploys don't undo each other's import.
        self._last_read: dict[str, Table | str] = dict(signoff.library.files_at_start)

    async def run(self) -> None:
        signoff = self._signoff
        for playbook in signoff.library.installed.values():
            if not thresholds.is_sourced(playbook.spec):
                await self._poll(playbook)
        for name, version in (await upkeep.policy_versions(signoff.database)).items():
            await self._spread(name, version)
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
            await import_thresholds(self._signoff.database, playbook, read)
        self._last_read[playbook.name] = read

    async def _spread(self, name: str, version: int) -> None:
        database, library = self._signoff.database, self._signoff.library
        while rounds := await upkeep.unchecked_rounds(database, name, version, BATCH):
            table, unaffected = await library.thresholds(database, name, version), []
            for round in rounds:
                spec = (await library.pinned(database, round.playbook_hash)).spec
                if thresholds.applied(spec, table, round.request) == round.applied:
                    unaffected.append(round.review_id)
                else:
                    await self._recheck(round.case_id)
            await upkeep.mark_checked(database, unaffected, version)
            if len(rounds) < BATCH:
                return

    async def _recheck(self, case_id: uuid.UUID) -> None:
        await submit(self._signoff, new_command(uuid.uuid4().hex, case_id, "recheck", SIGNOFF))
