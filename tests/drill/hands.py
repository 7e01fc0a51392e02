"""Clicks, forms and API calls. Each command is noted with what its sender saw and was answered."""

import asyncio
import math
import time
from collections import defaultdict
from dataclasses import dataclass, field

import aiohttp

from tests.drill.slack import Seen

KINDS = {
    "Approve": "approve",
    "Deny": "deny",
    "Request info": "ask",
    "Edit": "edit",
    "Withdraw": "withdraw",
    "Answer": "facts",
    "It happened": "resolve",
    "It did not": "resolve",
    "Reopen": "retry",
}
API_ATTEMPTS = 120


@dataclass
class Deed:
    """One command, however often it was delivered."""

    kind: str
    user: str
    label: str = ""
    seen: Seen | None = None
    typed: str = ""
    sent_at: float = field(default_factory=time.time)
    acked_at: float = math.inf
    response_urls: list = field(default_factory=list)

    @property
    def target(self):
        return self.seen.buttons[self.label]


class Hands:
    def __init__(self, slack, cluster, http):
        self._slack, self._cluster, self._http = slack, cluster, http
        self._screens = defaultdict(asyncio.Lock)
        self.deeds = defaultdict(list)
        self.shown_to_outsiders = []

    async def click(self, number, user, seen, label, deliveries=1):
        if not self._still_there(number, seen):
            return None
        deed = self._note(number, Deed(KINDS[label], user, label, seen))
        action_ts = None
        for _ in range(deliveries):
            if self._still_there(number, seen):
                result = await self._press(user, seen, label, action_ts)
                action_ts = result["action_ts"]
                deed.response_urls.append(result["response_url"])
                if result["acked"]:
                    deed.acked_at = min(deed.acked_at, time.time())
        return deed

    async def fill(self, number, user, seen, label, typed, meanwhile=None):
        """Opens a form, awaits `meanwhile`, and submits it with `typed` in its first field."""
        control = self._slack.control
        async with self._screens[user]:
            view = await self._open(number, user, seen, label)
            if view is None or seen.buttons[label].split()[0] not in view["private_metadata"]:
                return None
            if meanwhile:
                await meanwhile()
            if await control.view(user) != view:
                return None
            deed = self._note(number, Deed(KINDS[label], user, label, seen, typed))
            inputs = [block["label"]["text"] for block in view["blocks"] if block["type"] == "input"]
            result = await control.submit(user, {inputs[0]: typed})
            if result["acked"] and not result["errors"]:
                deed.acked_at = time.time()
            return deed

    async def pry(self, number, user, seen):
        async with self._screens[user]:
            if view := await self._open(number, user, seen, "Evidence"):
                self.shown_to_outsiders.append((number, user, view))

    async def post(self, path, body, rng):
        """Repeats a request, as a careful program would, until it has an answer that is not a 5xx."""
        for _ in range(API_ATTEMPTS):
            try:
                async with self._http.post(rng.choice(self._cluster.api_urls) + path, json=body) as response:
                    if response.status < 500:
                        return await response.json()
            except (aiohttp.ClientError, TimeoutError):
                pass
            await asyncio.sleep(0.5)
        raise TimeoutError

    async def add_facts(self, number, body, rng):
        deed = self._note(number, Deed("facts", "api"))
        receipts = await asyncio.gather(*(self.post(f"/v1/cases/{number}/facts", body, rng) for _ in "12"))
        if any("command_id" in receipt for receipt in receipts):
            deed.acked_at = time.time()

    def _note(self, number, deed):
        self.deeds[number].append(deed)
        return deed

    def _still_there(self, number, seen):
        return any(one.post is seen.post for one in self._slack.now_showing(number))

    async def _press(self, user, seen, label, action_ts=None):
        post = seen.post
        return await self._slack.control.click(
            user, post.channel, post.ts, label, action_ts=action_ts, version=seen.version
        )

    async def _open(self, number, user, seen, label):
        control = self._slack.control
        if await control.view(user):
            await control.close(user, whole_stack=True)
        if self._still_there(number, seen):
            await self._press(user, seen, label)
        return await control.view(user)
