"""The drill's own account of who was entitled when."""

import asyncio
import math
import re
import time
from collections import defaultdict
from dataclasses import dataclass

from tests.drill.playbooks import CHANNEL

GROUPS = {"agents": [f"UAGENT{n}" for n in range(24)], "finance": [f"UFINANCE{n}" for n in range(16)]}
# Half of legal is in finance too.
GROUPS["legal"] = [*GROUPS["finance"][:6], *(f"ULEGAL{n}" for n in range(6))]
REVIEWERS = list(dict.fromkeys(person for people in GROUPS.values() for person in people))
# They file requests too, and so are never deactivated: that would refuse their filing.
FILING_AGENTS = GROUPS["agents"][:8]
# In no group and not in the channel. An admin hands them the first stage of some cases.
DEPUTIES = [f"UDEPUTY{n}" for n in range(8)]
REQUESTERS = [f"UASKER{n}" for n in range(16)]
OUTSIDERS = ["UBYSTANDER", "UGUEST", "UEXTERNAL"]
ADMIN = "UADMIN"
POLICY = "policy"
# How long Signoff may go on trusting someone: when it missed the event, and when it acknowledged it.
UNHEARD_SECONDS = 60
HEARD_SECONDS = 1


@dataclass
class Gap:
    start: float = math.inf
    end: float = math.inf


class Roster:
    def __init__(self, slack):
        self._slack = slack
        self._away = set()
        self._ids = {}
        self._gaps = defaultdict(list)
        self._one_change_at_a_time = asyncio.Lock()

    async def set_up(self):
        control = self._slack.control
        for person in (*REVIEWERS, *DEPUTIES, *REQUESTERS):
            await control.user(id=person, notify=False)
        for group in GROUPS:
            await self._publish(group, notify=False)
        members = ["UBOT", ADMIN, *REVIEWERS]
        await control.channel(id=CHANNEL, name="payments", is_private=True, members=members, notify=False)

    def present(self, group):
        return [person for person in GROUPS[group] if person not in self._away]

    def mentioned_in(self, text):
        groups = [group for group, id in self._ids.items() if f"<!subteam^{id}" in text]
        return [*(one for group in groups for one in self.present(group)), *re.findall(r"<@(\w+)", text)]

    def may_count(self, person, group, start, end):
        """Whether Signoff could rightly take the person for a member at some moment of the period."""
        gaps = self._gaps[person]
        return person in GROUPS[group] and not any(gap.start <= start and end <= gap.end for gap in gaps)

    async def remove(self, person, *, deactivate, notify):
        async with self._one_change_at_a_time:
            if person in self._away:
                return False
            self._away.add(person)
            heard_before = self._slack.acknowledged_changes
            if deactivate and person not in FILING_AGENTS:
                await self._slack.control.user(id=person, deleted=True, notify=notify)
            else:
                for group in groups_of(person):
                    heard_before = self._slack.acknowledged_changes
                    await self._publish(group, notify)
                    notify = notify and self._slack.acknowledged_changes > heard_before
            heard = self._slack.acknowledged_changes > heard_before
            self._gaps[person].append(Gap(time.time() + (HEARD_SECONDS if heard else UNHEARD_SECONDS)))
            return True

    async def restore(self, person):
        async with self._one_change_at_a_time:
            self._gaps[person][-1].end = time.time()
            self._away.remove(person)
            await self._slack.control.user(id=person, deleted=False)
            for group in groups_of(person):
                await self._publish(group, notify=True)

    async def _publish(self, group, notify):
        # A guest and an outsider are in each group, and must still be refused.
        members = [*self.present(group), "UGUEST", "UEXTERNAL"]
        self._ids[group] = (await self._slack.control.group(group, members, notify))["id"]


def groups_of(person):
    return [group for group, people in GROUPS.items() if person in people]
