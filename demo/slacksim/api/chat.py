"""chat.*"""

from demo.slacksim.api.lookup import destination_id, find_user, known_channel, writable_channel
from demo.slacksim.args import Args
from demo.slacksim.common import BOT_USER, Json, SlackError
from demo.slacksim.content import message_content, usable_metadata
from demo.slacksim.messages import Post
from demo.slacksim.world import World

MAX_UPDATE_TEXT = 4_000
DROPPED_METADATA = {
    "warning": "invalid_metadata_schema",
    "response_metadata": {"warnings": ["invalid_metadata_schema"]},
}


def post_message(world: World, args: Args) -> Json:
    channel = writable_channel(world, destination_id(world, args.required("channel")))
    metadata, warning = read_metadata(args)
    content = message_content(args, world.workspace) | (metadata if metadata.get("metadata") else {})
    post = world.messages.add(channel.id, content, args.text("thread_ts"))
    world.chat.announce(post)
    return {"channel": channel.id, "ts": post.ts, "message": world.chat.wire(post), **warning}


def post_ephemeral(world: World, args: Args) -> Json:
    channel = writable_channel(world, destination_id(world, args.required("channel")))
    user = find_user(world, args.required("user"))
    if user.deleted or user.id not in channel.members:
        raise SlackError("user_not_in_channel")
    content = message_content(args, world.workspace)
    return {"message_ts": world.messages.add(channel.id, content, args.text("thread_ts"), user.id).ts}


def update(world: World, args: Args) -> Json:
    post = own_post(world, args, "cant_update_message")
    if len(args.text("text")) > MAX_UPDATE_TEXT:
        raise SlackError("msg_too_long")
    metadata, warning = read_metadata(args)
    content = message_content(args, world.workspace)
    # Text without blocks removes the blocks; blocks without text keep the text.
    kept = {"blocks": None, "text": content.pop("text") or post.message["text"]}
    world.chat.edit(post, kept | content | metadata)
    message = world.chat.wire(post)
    return {"channel": post.channel, "ts": post.ts, "text": message["text"], "message": message, **warning}


def delete(world: World, args: Args) -> Json:
    post = own_post(world, args, "cant_delete_message")
    world.chat.delete(post)
    return {"channel": post.channel, "ts": post.ts}


def get_permalink(world: World, args: Args) -> Json:
    post = find_post(world, known_channel(world, args.required("channel")).id, args.required("message_ts"))
    thread = f"?thread_ts={post.parent_ts}&cid={post.channel}" if post.parent_ts else ""
    path = f"/archives/{post.channel}/p{post.ts.replace('.', '')}"
    return {"channel": post.channel, "permalink": world.url + path + thread}


def find_post(world: World, channel_id: str, ts: str) -> Post:
    post = world.messages.get(channel_id, ts)
    if not post or post.only_for:
        raise SlackError("message_not_found")
    return post


def own_post(world: World, args: Args, otherwise: str) -> Post:
    post = find_post(world, writable_channel(world, args.required("channel")).id, args.required("ts"))
    if post.message["user"] != BOT_USER:
        raise SlackError(otherwise)
    return post


def read_metadata(args: Args) -> tuple[Json, Json]:
    """The change to the message, and the warning for the response. An empty object removes metadata."""
    metadata = args.json("metadata", "invalid_metadata_format")
    if metadata is None:
        return {}, {}
    if metadata == {}:
        return {"metadata": None}, {}
    return ({"metadata": metadata}, {}) if usable_metadata(metadata) else ({}, DROPPED_METADATA)
