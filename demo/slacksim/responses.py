"""The response_url of a click or a command."""

import time
from dataclasses import dataclass, field

from demo.slacksim.args import Args
from demo.slacksim.chat import Chat
from demo.slacksim.common import SlackError, new_id
from demo.slacksim.content import message_content
from demo.slacksim.messages import Messages
from demo.slacksim.workspace import Workspace

MAX_USES = 5
LIFE_SECONDS = 30 * 60


@dataclass
class Origin:
    user: str
    channel: str
    clicked_ts: str | None = None
    answer_ts: str | None = None
    uses: int = 0
    issued: float = field(default_factory=time.monotonic)


class Responses:
    def __init__(self, workspace: Workspace, messages: Messages, chat: Chat) -> None:
        self._workspace = workspace
        self._messages = messages
        self._chat = chat
        self._origins: dict[str, Origin] = {}

    def issue(self, origin: Origin) -> str:
        """The path of a new response_url."""
        key = new_id("R")
        self._origins[key] = origin
        return f"/response/{key}"

    def use(self, key: str, args: Args) -> None:
        origin = self._origins.get(key)
        if not origin:
            raise SlackError("invalid_url")
        if time.monotonic() - origin.issued > LIFE_SECONDS:
            raise SlackError("expired_url")
        if origin.uses >= MAX_USES:
            raise SlackError("used_url")
        origin.uses += 1
        self.answer(origin, args)

    def answer(self, origin: Origin, args: Args) -> None:
        original = self._messages.get(origin.channel, origin.clicked_ts or origin.answer_ts or "")
        if args.flag("delete_original"):
            if original:
                self._chat.delete(original)
            return
        content = message_content(args, self._workspace)
        # An answer to a click overwrites the clicked message unless it says otherwise.
        if original and args.flag("replace_original", default=bool(origin.clicked_ts)):
            self._chat.edit(original, {"blocks": None, "mrkdwn": None} | content)
            return
        only_for = None if args.text("response_type") == "in_channel" else origin.user
        post = self._messages.add(origin.channel, content, args.text("thread_ts"), only_for)
        origin.answer_ts = post.ts
        self._chat.announce(post)
