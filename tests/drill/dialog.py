"""A modal that a slash command opens, as its one reader has it."""

import asyncio

from tests.world import words

# A policy's preview takes a moment, and until then its modal can't be submitted.
PREVIEW_POLLS = 30


class Dialog:
    def __init__(self, control, user):
        self._control, self._user = control, user
        self.view, self.text = None, ""

    @property
    def can_submit(self):
        return bool(self.view and self.view["submit"])

    async def open(self, command):
        await self._read(await self._control.command(self._user, "UBOT", f"/signoff {command}"))
        for _ in range(PREVIEW_POLLS):
            if "⏳" not in self.text:
                break
            await asyncio.sleep(0.1)
            await self._read({"acked": True, "ack": {}})

    async def submit(self, values):
        """Whether it was acknowledged without a complaint."""
        if not self.can_submit or await self._control.view(self._user) != self.view:
            await asyncio.sleep(0.5)
            return False
        result = await self._control.submit(self._user, values)
        await self._read(result)
        return result["acked"] and not result["errors"]

    async def _read(self, result):
        """Text that no acknowledgement brought is not an answer."""
        self.view = await self._control.view(self._user)
        self.text = words(self.view or result["ack"]) if result["acked"] else ""
