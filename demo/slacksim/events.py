"""Sends the events that the manifest subscribes to, and retries them as Slack does."""

import asyncio
import copy
import time

from demo.slacksim.common import APP, BOT_USER, TEAM, Background, Json, new_id, present
from demo.slacksim.delivery import Ack, Delivery
from demo.slacksim.manifest import Manifest
from demo.slacksim.workspace import Channel, Workspace

RETRY_SECONDS = (0.0, 60.0, 300.0)

FirstAttempts = list[asyncio.Task[None]]


class Events:
    def __init__(
        self, manifest: Manifest, workspace: Workspace, delivery: Delivery, background: Background
    ) -> None:
        self._manifest = manifest
        self._workspace = workspace
        self._delivery = delivery
        self._background = background

    def emit(self, event: Json, channel: Channel | None = None) -> FirstAttempts:
        """Start delivering an event, if the app subscribes to it and is in its channel."""
        subscription = f"message.{channel.kind}" if channel and event["type"] == "message" else event["type"]
        if subscription not in self._manifest.events or (channel and not channel.has_bot):
            return []
        enterprise_id = self._workspace.enterprise_id
        installation = {"enterprise_id": enterprise_id, "team_id": TEAM, "user_id": BOT_USER}
        payload = present(
            type="event_callback",
            team_id=TEAM,
            enterprise_id=enterprise_id,
            api_app_id=APP,
            event={"event_ts": event.get("ts", f"{time.time():.6f}"), **copy.deepcopy(event)},
            event_id=new_id("Ev"),
            event_time=int(time.time()),
            authorizations=[installation | {"is_bot": True, "is_enterprise_install": False}],
            is_ext_shared_channel=bool(channel and channel.is_ext_shared),
        )
        return [self._background.start(self._deliver(payload))]

    async def _deliver(self, payload: Json) -> None:
        ack = await self._delivery.send("events_api", payload)
        if not ack.ok:
            self._background.start(self._retry(payload, ack))

    async def _retry(self, payload: Json, ack: Ack) -> None:
        for retry, seconds in enumerate(RETRY_SECONDS, start=1):
            await asyncio.sleep(seconds)
            ack = await self._delivery.send("events_api", payload, retry, ack.failure)
            if ack.ok:
                return
