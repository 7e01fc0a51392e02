"""Payloads captured from Slack, replayed through the bot."""

import json
import logging
import re

import pytest

from tests.world import SHARED

DATA = SHARED / "slack-data"
pytestmark = pytest.mark.skipif(not DATA.exists(), reason="The outside Slack data is absent")


def payloads(local_url):
    """Each as (name, delivery type, payload). No URL in them leads anywhere but to the simulator."""
    shapes = DATA.glob("shapes/*Payload.json")
    for path in sorted(
        [*shapes, *(p for kind in ("events", "interactive", "socket_mode") for p in DATA.glob(f"{kind}/*"))]
    ):
        loaded = json.loads(re.sub(r"https?:\\?/\\?/[^/\\\"|> ]+", local_url, path.read_text()))
        for body in loaded if isinstance(loaded, list) else [loaded]:
            if path.parent.name == "socket_mode":
                if "payload" in body:
                    yield path.name, body["type"], body["payload"]
            elif "command" in body:
                yield path.name, "slash_commands", body
            elif path.parent.name == "interactive" or "actions" in body or "view" in body:
                yield path.name, "interactive", body
            else:
                event = body.get("event", body)
                yield (
                    path.name,
                    "events_api",
                    {"team_id": "T1", **body, "type": "event_callback", "event": event},
                )


async def test_every_payload_is_handled_or_ignored_without_an_exception(world, caplog):
    await world.start()
    replayed = list(payloads(world.sim.url))

    unacknowledged = [
        name for name, kind, body in replayed if not (await world.slack.deliver(kind, body))["acked"]
    ]

    await world.quiet()
    assert len(replayed) > 40
    assert unacknowledged == []
    assert [record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR] == []
    assert world.errors == []
