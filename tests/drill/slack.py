"""The simulator, watched from inside: all that was ever shown, and what the app acknowledged."""

import asyncio
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from demo.slacksim import Simulator
from demo.slacksim.control.clicking import actions_in
from demo.slacksim.faults import Faults
from demo.slacksim.messages import Post
from tests.drill.playbooks import PLAYBOOKS
from tests.world import ROOT, words

CASE_NUMBER = re.compile(rf"\b(?:{'|'.join(PLAYBOOKS).upper()})-\d+")


@dataclass
class Seen:
    """One version of a message, as a person has it on the screen, or the modal that it opened."""

    post: Post
    version: int
    modal: dict | None = None

    @property
    def content(self):
        return self.modal or self.post.versions[self.version]

    @cached_property
    def text(self):
        return words(self.content)

    @cached_property
    def buttons(self):
        return {label: action.get("value") for label, action in actions_in(self.content)}

    @property
    def where(self):
        return f"{self.post.channel} {self.post.ts}"

    @property
    def is_card(self):
        return bool(re.match(rf"{CASE_NUMBER.pattern} · ", self.text))

    @property
    def is_open_card(self):
        return self.is_card and bool(self.awaited)

    @property
    def is_brief(self):
        """A card that only its Review button opens in full."""
        return "Review" in self.buttons

    @property
    def may_be_approved(self):
        return self.is_brief or "Approve" in self.buttons

    @property
    def awaited(self):
        return self.text.partition("*Waiting for*")[2].partition("\n")[0]

    @property
    def round(self):
        if self.is_brief:
            return int(self.buttons["Review"].split(".")[1])
        found = re.search(r"round (\d+)", self.text.splitlines()[1])
        return int(found[1]) if found else 1

    @property
    def arguments(self):
        shown = re.findall(r"^• (\w+): (.*)$", self.text.rpartition("*Approve will*")[2], re.MULTILINE)
        arguments = {name.lower(): value for name, value in shown}
        for name in ("amount", "balance", "fee"):
            digits = re.sub(r"[^\d.]", "", arguments.get(name, ""))
            arguments[name] = float(digits) if digits else None
        return arguments


class Slack(Simulator):
    """`faults` acts on the app's calls, and `delivery_faults` on what Slack sends to the app."""

    def __init__(self):
        super().__init__(ROOT / "manifest.yml", rate_limits=False)
        world = self._world
        self.faults, self.delivery_faults = world.faults, Faults()
        self.posts = []
        self.about = defaultdict(list)
        self.responses = {}
        self.in_modals = defaultdict(list)
        self.acknowledged_changes = 0
        self._add, world.messages.add = world.messages.add, self._note_post
        self._use, world.responses.use = world.responses.use, self._note_response
        self._update, world.surfaces.update = world.surfaces.update, self._note_update
        self._send, world.delivery.send = world.delivery.send, self._deliver

    def now_showing(self, number):
        """The messages about a case that have not been deleted."""
        kept = (post for post in self.about[number] if self._world.messages.get(post.channel, post.ts))
        return [Seen(post, len(post.versions) - 1) for post in kept]

    def activity(self, number):
        return sum(len(post.versions) for post in self.about[number]) + len(self.in_modals[number])

    def only_reader(self, post):
        """None for a message that a whole channel can read."""
        return post.only_for or self._world.workspace.channels[post.channel].dm_user

    def _note_post(self, *arguments, **options):
        post = self._add(*arguments, **options)
        self.posts.append(post)
        if number := CASE_NUMBER.search(post.message["text"]):
            self.about[number[0]].append(post)
        return post

    def _note_update(self, user, *arguments, **options):
        """A click in a modal is answered in its first block."""
        view = self._update(user, *arguments, **options)
        answer = words({"blocks": view["blocks"][:1]})
        if view["type"] == "modal" and (number := CASE_NUMBER.search(answer)):
            self.in_modals[number[0]].append((user, answer))
        return view

    def _note_response(self, key, arguments):
        self._use(key, arguments)
        self.responses[f"{self.url}/response/{key}"] = arguments.text("text")

    async def _deliver(self, kind, payload, retry=0, retry_reason=""):
        fault = self.delivery_faults.take(kind, "")
        if fault and fault.mode == "delay":
            await asyncio.sleep(fault.seconds)
        copies = 3 if fault and fault.mode == "duplicate" else 1
        acks = await asyncio.gather(*(self._send(kind, payload, retry, retry_reason) for _ in range(copies)))
        is_change = payload.get("event", {}).get("type") in ("subteam_members_changed", "user_change")
        self.acknowledged_changes += is_change and not retry and acks[0].ok
        return acks[0]
