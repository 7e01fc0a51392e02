"""What an admin does to whole playbooks: pauses, changes of policy and deploys."""

import asyncio
import signal
import time
from collections import Counter, defaultdict
from contextlib import asynccontextmanager

from tests.drill.cluster import NAMES
from tests.drill.markers import marked
from tests.drill.playbooks import FIRST_FEE
from tests.drill.roster import ADMIN
from tests.drill.timeline import Timeline

# Each of these holds up or voids many cases, so a long run leaves time between two of a kind.
REST_SECONDS = {"pause": 15, "policy": 15, "deploy": 60}
OVERLAP_SECONDS = 1


class Office:
    def __init__(self, cluster, hands):
        self._cluster, self._hands = cluster, hands
        self._free_at = defaultdict(float)
        self._deploying = None
        self.paused = defaultdict(lambda: Timeline(False))
        self.fee = defaultdict(lambda: Timeline(FIRST_FEE))
        self.release = Timeline(0)
        self.done = Counter()

    @asynccontextmanager
    async def pause(self, playbook):
        """Gives whether the playbook is paused."""
        if not self._take_turn("pause"):
            yield False
            return
        await self._set_paused(playbook, True)
        yield True
        await self._set_paused(playbook, False)
        self._end_turn("pause")

    async def change_policy(self, playbook):
        if not self._take_turn("policy"):
            return
        fees, answer = self.fee[playbook], ""
        while "is in force" not in answer:
            # A new value each time, since an unanswered change may have been saved.
            change = fees.ask(FIRST_FEE + len(fees.changes))
            answer = await self._command(f"policy set {playbook} fee={change.value}")
        change.confirm()
        self._end_turn("policy")

    async def deploy(self, rng):
        """Returns once one process has the new playbooks. The others follow, one at a time."""
        if not self._take_turn("deploy"):
            return
        change = self.release.ask(len(self.release.changes))
        first, *others = rng.sample(NAMES, len(NAMES))
        await self._upgrade(first, change.value)
        change.confirm()
        self._deploying = asyncio.create_task(self._roll_out(others, change.value))

    async def finish(self):
        if self._deploying:
            await self._deploying

    async def _roll_out(self, names, release):
        # It comes back with the old playbooks, which must not return to force.
        await self._cluster.kill(names[-1])
        for name in names:
            await asyncio.sleep(OVERLAP_SECONDS)
            await self._upgrade(name, release)
        self._end_turn("deploy")

    async def _upgrade(self, name, release):
        await self._cluster.ready(name)
        self._cluster.install(name, release)
        await self._cluster.kill(name, how=signal.SIGTERM)
        await self._cluster.ready(name)

    async def _set_paused(self, playbook, paused):
        change = self.paused[playbook].ask(paused)
        command, *signs = (
            ("pause", "are paused", "already paused") if paused else ("resume", "run again", "not paused")
        )
        answer = ""
        while not any(sign in answer for sign in signs):
            answer = await self._command(f"{command} {playbook}")
        change.confirm()

    async def _command(self, text):
        async with self._hands.dialog(ADMIN, text) as dialog:
            await dialog.submit({"Reason": marked("reason")})
            return dialog.text

    def _take_turn(self, kind):
        if free := time.monotonic() >= self._free_at[kind]:
            self._free_at[kind] = float("inf")
        return free

    def _end_turn(self, kind):
        self._free_at[kind] = time.monotonic() + REST_SECONDS[kind]
        self.done[kind] += 1
