"""Slack's events. One that fails is left unacknowledged, so Slack sends it again."""

import html
from typing import Any

from activities.review.records import Attachment, Details, ReplyTo
from bot.operations import messages, queries
from bot.operations.commands import command_id, new_command, submit
from bot.operations.signoff import Signoff

Event = dict[str, Any]


async def handle(signoff: Signoff, event: Event) -> None:
    kind, directory = event["type"], signoff.directory
    if kind == "user_change":
        user = event["user"]
        email = user.get("profile", {}).get("email") or ""
        await directory.forget(f"user:{user['id']}", f"email:{email.lower()}")
    elif kind == "subteam_members_changed":
        await directory.forget(f"group:{event['subteam_id']}", "groups")
    elif kind in ("member_joined_channel", "member_left_channel"):
        await directory.forget(f"members:{event['channel']}", "channels")
    elif kind == "message" and event.get("subtype") == "message_deleted":
        await messages.restore(signoff, event["channel"], event["deleted_ts"])
    elif (
        kind == "message"
        and event.get("subtype") in (None, "file_share")
        and event.get("channel_type") == "im"
    ):
        await _direct_message(signoff, event)


async def _direct_message(signoff: Signoff, event: Event) -> None:
    """A reply to a question, or a file in the thread of a request, is new information."""
    if "thread_ts" not in event or "bot_id" in event:
        return
    parent = await queries.message_at(signoff, event["channel"], event["thread_ts"])
    files = [Attachment(id=file["id"], name=file.get("name") or "file") for file in event.get("files", [])]
    if parent and parent.case_id and (parent.kind == "question" or (parent.kind == "receipt" and files)):
        details = Details(message=html.unescape(event.get("text", "")), files=files)
        reply_to = ReplyTo(channel=event["channel"], thread_ts=event["thread_ts"])
        id = command_id(event["channel"], event["ts"])
        await submit(signoff, new_command(id, parent.case_id, "facts", event["user"], details, reply_to))
