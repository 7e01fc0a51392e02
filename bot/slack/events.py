"""Slack's events. One that fails is left unacknowledged, so Slack sends it again."""

from typing import Any

from bot.services import audience, messages
from bot.services.context import Signoff
from bot.slack import chat

Event = dict[str, Any]
WRITTEN_BY_PEOPLE = (None, "file_share", "thread_broadcast", "me_message")


async def handle(signoff: Signoff, event: Event, *, in_shared_channel: bool) -> None:
    kind, directory = event["type"], signoff.directory
    if kind == "user_change":
        user = event["user"]
        email = user.get("profile", {}).get("email") or ""
        await directory.forget(f"user:{user['id']}", f"email:{email.lower()}")
        await messages.refresh_homes(signoff, [user["id"]])
        if user.get("is_restricted") or user.get("is_ultra_restricted"):
            await audience.note_guest(signoff, user["id"])
    elif kind == "subteam_members_changed":
        await directory.forget(f"group:{event['subteam_id']}", "groups")
        await messages.refresh_homes(signoff, event.get("added_users", []) + event.get("removed_users", []))
    elif kind == "member_joined_channel":
        await directory.forget(f"members:{event['channel']}", "channels")
        await audience.note_member(signoff, event["channel"], event["user"])
    elif kind == "member_left_channel":
        await directory.forget(f"members:{event['channel']}", "channels")
        await audience.note_leaver(signoff, event["channel"])
    elif kind == "app_home_opened" and event.get("tab") == "home":
        await messages.show_home(signoff, event["user"])
    elif kind == "message" and event.get("subtype") == "message_deleted":
        await messages.restore(signoff, event["channel"], event["deleted_ts"])
    elif _is_for_signoff(event):
        if in_shared_channel:
            await directory.forget("channels")  # It may have been shared only a moment ago.
        await chat.hear(signoff, event)


def _is_for_signoff(event: Event) -> bool:
    """A mention in a private channel also arrives as a plain message, and that copy is passed over."""
    if "bot_id" in event or "ts" not in event or event.get("user") in (None, "USLACKBOT"):
        return False
    in_dm = event["type"] == "message" and event.get("channel_type") == "im"
    return (in_dm or event["type"] == "app_mention") and event.get("subtype") in WRITTEN_BY_PEOPLE
