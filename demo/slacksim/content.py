"""Turns what the app sends into what Slack stores."""

import copy
import json
import re
from typing import Any

from demo.slacksim.args import Args
from demo.slacksim.blockkit import check_message_blocks, text_objects
from demo.slacksim.common import APP, BOT, BOT_USER, Json, SlackError, new_id, present
from demo.slacksim.markup import link, shared_names
from demo.slacksim.workspace import Workspace

MAX_TEXT = 40_000
# Slack does not publish its limit.
MAX_METADATA_BYTES = 8_000
FROM_BOT = {"user": BOT_USER, "bot_id": BOT, "app_id": APP}


def elements_of(block: Json) -> list[Json]:
    """The block's interactive elements."""
    if block["type"] == "actions":
        return list(block["elements"])
    element = block.get({"section": "accessory", "input": "element"}.get(block["type"], ""))
    return [element] if element and element["type"] != "image" else []


def stored_blocks(blocks: list[Json], workspace: Workspace) -> list[Json]:
    """Checked blocks as Slack keeps them: ids filled in, and mrkdwn linked unless it is verbatim."""
    blocks = copy.deepcopy(blocks)
    for block in blocks:
        block.setdefault("block_id", new_id("b"))
        for element in elements_of(block):
            element.setdefault("action_id", new_id("a"))
    for text in text_objects(blocks):
        if text["type"] == "mrkdwn" and not text.get("verbatim"):
            text["text"] = link(text["text"], shared_names(workspace))
    return blocks


def message_content(args: Args, workspace: Workspace) -> Json:
    text, blocks = args.text("text")[:MAX_TEXT], args.json("blocks", "invalid_blocks_format")
    if blocks is not None:
        check_message_blocks(blocks)
    if not text and not blocks:
        raise SlackError("no_text")
    if args.text("parse") != "none":
        text = link(text, shared_names(workspace) if args.flag("link_names") else {})
    return FROM_BOT | present(
        text=text,
        blocks=stored_blocks(blocks, workspace) if blocks else None,
        mrkdwn=None if args.flag("mrkdwn", default=True) else False,
    )


def usable_metadata(metadata: Any) -> bool:
    """False when Slack would drop the metadata with only a warning."""
    if not isinstance(metadata, dict):
        raise SlackError("invalid_metadata_format")
    if len(json.dumps(metadata)) > MAX_METADATA_BYTES:
        raise SlackError("metadata_too_large")
    named = re.fullmatch(r"[A-Za-z0-9_-]+", str(metadata.get("event_type") or ""))
    return bool(named) and isinstance(metadata.get("event_payload"), dict)
