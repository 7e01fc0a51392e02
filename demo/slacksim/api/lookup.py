"""Finds what a call names, or refuses it in Slack's words."""

import base64
from collections.abc import Callable
from typing import TypeVar

from demo.slacksim.args import Args
from demo.slacksim.common import Json, SlackError
from demo.slacksim.workspace import Channel, User
from demo.slacksim.world import World

T = TypeVar("T")
MAX_PAGE = 999


def find_user(world: World, user_id: str) -> User:
    if user_id not in world.workspace.users:
        raise SlackError("user_not_found")
    return world.workspace.users[user_id]


def known_channel(world: World, channel_id: str) -> Channel:
    """A private channel does not exist for a bot outside it."""
    channel = world.workspace.channels.get(channel_id)
    if not channel or (channel.is_private and not channel.has_bot):
        raise SlackError("channel_not_found")
    return channel


def joined_channel(world: World, channel_id: str) -> Channel:
    channel = known_channel(world, channel_id)
    if not channel.has_bot:
        raise SlackError("not_in_channel")
    return channel


def writable_channel(world: World, channel_id: str) -> Channel:
    channel = joined_channel(world, channel_id)
    if channel.is_archived:
        raise SlackError("is_archived")
    if channel.dm_user and not world.manifest.messages_tab:
        raise SlackError("messages_tab_disabled")
    return channel


def destination_id(world: World, name: str) -> str:
    """A new message may also be addressed to a person or to a channel's name."""
    if name in world.workspace.users:
        return world.workspace.dm(name).id
    named = world.workspace.channel_named(name.removeprefix("#"))
    return named.id if named else name


def page(items: list[T], args: Args, key: Callable[[T], str], falling: bool = False) -> tuple[list[T], Json]:
    """One page in key order. The cursor holds a key, so changes between pages skip and repeat nothing."""
    items = sorted(items, key=key, reverse=falling)
    if cursor := args.text("cursor"):
        try:
            label, start = base64.b64decode(cursor).decode().split(":")
        except ValueError:
            label = start = ""
        if label != "next":
            raise SlackError("invalid_cursor")
        items = [item for item in items if (key(item) <= start if falling else key(item) >= start)]
    limit = min(int(args.number("limit", 0)) or 100, MAX_PAGE)
    more = len(items) > limit
    next_cursor = base64.b64encode(f"next:{key(items[limit])}".encode()).decode() if more else ""
    return items[:limit], {"has_more": more, "response_metadata": {"next_cursor": next_cursor}}
