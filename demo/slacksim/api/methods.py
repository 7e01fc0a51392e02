"""Each method's handler, rate limit and scopes."""

from collections.abc import Callable
from typing import NamedTuple

from demo.slacksim.api import chat, conversations, files, people, views
from demo.slacksim.args import Args
from demo.slacksim.common import APP_TOKEN, BOT_TOKEN, Json
from demo.slacksim.world import World


class Method(NamedTuple):
    handle: Callable[[World, Args], Json]
    per_minute: int
    scopes: tuple[str, ...] = ()
    """Any one of these will do."""
    token: str = BOT_TOKEN


TIER_2, TIER_3, TIER_4, SEVERAL_HUNDRED = 20, 50, 100, 600
READ = ("channels:read", "groups:read", "im:read", "mpim:read")
HISTORY = ("channels:history", "groups:history", "im:history", "mpim:history")
OPEN = ("channels:manage", "groups:write", "im:write", "mpim:write")

METHODS = {
    "apps.connections.open": Method(people.open_connection, TIER_3, token=APP_TOKEN),
    "auth.test": Method(people.auth_test, SEVERAL_HUNDRED),
    "chat.delete": Method(chat.delete, TIER_3, ("chat:write",)),
    "chat.getPermalink": Method(chat.get_permalink, SEVERAL_HUNDRED),
    "chat.postEphemeral": Method(chat.post_ephemeral, TIER_4, ("chat:write",)),
    "chat.postMessage": Method(chat.post_message, SEVERAL_HUNDRED, ("chat:write",)),
    "chat.update": Method(chat.update, TIER_3, ("chat:write",)),
    "conversations.history": Method(conversations.history, TIER_3, HISTORY),
    "conversations.info": Method(conversations.info, TIER_3, READ),
    "conversations.members": Method(conversations.members, TIER_4, READ),
    "conversations.open": Method(conversations.open_dm, TIER_3, OPEN),
    "conversations.replies": Method(conversations.replies, TIER_3, HISTORY),
    "files.completeUploadExternal": Method(files.complete_upload, TIER_4, ("files:write",)),
    "files.getUploadURLExternal": Method(files.get_upload_url, TIER_4, ("files:write",)),
    "files.info": Method(files.info, TIER_4, ("files:read",)),
    "usergroups.list": Method(people.list_groups, TIER_2, ("usergroups:read",)),
    "usergroups.users.list": Method(people.list_group_users, TIER_2, ("usergroups:read",)),
    "users.conversations": Method(conversations.of_user, TIER_2, READ),
    "users.info": Method(people.user_info, TIER_4, ("users:read",)),
    "users.lookupByEmail": Method(people.lookup_by_email, TIER_3, ("users:read.email",)),
    "views.open": Method(views.open_modal, TIER_4),
    "views.publish": Method(views.publish, TIER_4),
    "views.push": Method(views.push, TIER_4),
    "views.update": Method(views.update, TIER_4),
}
