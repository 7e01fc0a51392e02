"""conversations.* and users.conversations"""

from demo.slacksim.api.lookup import find_user, joined_channel, known_channel, page
from demo.slacksim.args import Args
from demo.slacksim.common import BOT_USER, Json, SlackError
from demo.slacksim.messages import Post
from demo.slacksim.workspace import Channel
from demo.slacksim.world import World

KINDS = {"public_channel": "channels", "private_channel": "groups", "im": "im", "mpim": "mpim"}
END_OF_TIME = 1e11


def info(world: World, args: Args) -> Json:
    return {"channel": readable(world, args).wire()}


def members(world: World, args: Args) -> Json:
    found, paging = page(readable(world, args).members, args, key=str)
    return {"members": found, **paging}


def open_dm(world: World, args: Args) -> Json:
    if "," in args.required("users"):
        raise SlackError("invalid_arguments", "the simulator has no group DMs")
    user = find_user(world, args.required("users"))
    if user.deleted:
        raise SlackError("user_disabled")
    if user.id == BOT_USER:
        raise SlackError("cannot_dm_bot")
    channel = world.workspace.dm(user.id)
    return {"channel": channel.wire() if args.flag("return_im") else {"id": channel.id}}


def of_user(world: World, args: Args) -> Json:
    user = find_user(world, args.text("user") or BOT_USER)
    types = (args.text("types") or "public_channel").replace(" ", "").split(",")
    if not KINDS.keys() >= set(types):
        raise SlackError("invalid_types")
    kinds = [KINDS[each] for each in types]
    for kind in kinds:
        world.manifest.require(f"{kind}:read")
    channels = [
        channel
        for channel in world.workspace.channels.values()
        if channel.kind in kinds
        and user.id in channel.members
        and (channel.has_bot or not channel.is_private)
        and not (channel.is_archived and args.flag("exclude_archived"))
    ]
    found, paging = page(channels, args, key=lambda channel: channel.id)
    return {"channels": [channel.wire() for channel in found], **paging}


def history(world: World, args: Args) -> Json:
    posts = world.messages.in_channel(with_history(world, args).id)
    top_level = [post for post in posts if not post.parent_ts and not post.only_for]
    return message_page(world, within_range(top_level, args), args, newest_first=True)


def replies(world: World, args: Args) -> Json:
    parent = world.messages.get(with_history(world, args).id, args.required("ts"))
    if not parent or parent.only_for:
        raise SlackError("thread_not_found")
    # The parent comes first whatever the range.
    posts = [parent, *within_range(world.messages.replies(parent.ts, BOT_USER), args)]
    return message_page(world, posts, args, newest_first=False)


def readable(world: World, args: Args) -> Channel:
    channel = known_channel(world, args.required("channel"))
    world.manifest.require(f"{channel.kind}:read")
    return channel


def with_history(world: World, args: Args) -> Channel:
    channel = joined_channel(world, args.required("channel"))
    world.manifest.require(f"{channel.kind}:history")
    return channel


def within_range(posts: list[Post], args: Args) -> list[Post]:
    oldest = args.number("oldest", 0, "invalid_ts_oldest")
    latest = args.number("latest", 0, "invalid_ts_latest") or END_OF_TIME
    ends = (oldest, latest) if args.flag("inclusive") else ()
    return [post for post in posts if oldest < float(post.ts) < latest or float(post.ts) in ends]


def message_page(world: World, posts: list[Post], args: Args, newest_first: bool) -> Json:
    found, paging = page(posts, args, key=lambda post: post.ts, falling=newest_first)
    messages = [world.chat.wire(post) for post in found]
    for message in messages:
        if "metadata" in message and not args.flag("include_all_metadata"):
            message["metadata"] = {"event_type": message["metadata"]["event_type"]}
    return {"messages": messages, **paging}
