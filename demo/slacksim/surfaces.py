"""Each person's modals and App Home, and the triggers that open a modal."""

import time
from collections import defaultdict
from typing import Any

from demo.slacksim.blockkit import check_view
from demo.slacksim.common import APP, BOT, TEAM, Json, SlackError, new_id
from demo.slacksim.content import stored_blocks
from demo.slacksim.store import Store
from demo.slacksim.workspace import Workspace

TRIGGER_SECONDS = 3.0
MAX_STACK = 3


class Surfaces:
    def __init__(self, store: Store, workspace: Workspace) -> None:
        self._store = store
        self._workspace = workspace
        self._triggers: dict[str, tuple[str, float]] = {}
        self._exchanged: set[str] = set()
        self._stacks: dict[str, list[Json]] = defaultdict(list)
        self.homes = store.load("home")

    def new_trigger(self, user: str) -> str:
        trigger_id = new_id(f"{int(time.time())}.")
        self._triggers[trigger_id] = (user, time.monotonic())
        return trigger_id

    def exchange(self, trigger_id: str) -> str:
        """Spend a trigger and return whose it was."""
        if trigger_id not in self._triggers:
            raise SlackError("invalid_trigger_id")
        if trigger_id in self._exchanged:
            raise SlackError("exchanged_trigger_id")
        user, issued = self._triggers[trigger_id]
        if time.monotonic() - issued > TRIGGER_SECONDS:
            raise SlackError("expired_trigger_id")
        self._exchanged.add(trigger_id)
        return user

    def stack(self, user: str) -> list[Json]:
        return self._stacks[user]

    def top(self, user: str) -> Json | None:
        return self._stacks[user][-1] if self._stacks[user] else None

    def build(self, view: Any, kind: str) -> Json:
        check_view(view, kind)
        view_id = new_id("V")
        return {
            **dict.fromkeys(("callback_id", "external_id", "private_metadata"), ""),
            **dict.fromkeys(("submit", "close", "previous_view_id")),
            **dict.fromkeys(("clear_on_close", "notify_on_close"), False),
            **view,
            "id": view_id,
            "root_view_id": view_id,
            "hash": new_id(f"{int(time.time())}."),
            "blocks": stored_blocks(view["blocks"], self._workspace),
            "state": {"values": {}},
            "team_id": TEAM,
            "app_installed_team_id": TEAM,
            "app_id": APP,
            "bot_id": BOT,
        }

    def open(self, user: str, modal: Json) -> None:
        self._stacks[user] = [modal]
        self._store.touch()

    def push(self, user: str, modal: Json) -> None:
        stack = self._stacks[user]
        if not stack:
            raise SlackError("not_found", "the person has no modal open")
        if len(stack) >= MAX_STACK:
            raise SlackError("push_limit_reached")
        modal |= {"root_view_id": stack[0]["id"], "previous_view_id": stack[-1]["id"]}
        stack.append(modal)
        self._store.touch()

    def find(self, field: str, value: str) -> tuple[str, Json]:
        """An open view and its owner."""
        modals = [(user, modal) for user, stack in self._stacks.items() for modal in stack]
        for user, view in [*modals, *self.homes.items()]:
            if view[field] == value:
                return user, view
        raise SlackError("not_found")

    def update(self, user: str, current: Json, view: Any, expected_hash: str = "") -> Json:
        changed = self.build(view, current["type"])
        if expected_hash and expected_hash != current["hash"]:
            raise SlackError("hash_conflict")
        current |= changed | {name: current[name] for name in ("id", "root_view_id", "previous_view_id")}
        if current["type"] == "home":
            self._store.put("home", user, current)
        self._store.touch()
        return current

    def publish(self, user: str, view: Any, expected_hash: str) -> Json:
        if user in self.homes:
            return self.update(user, self.homes[user], view, expected_hash)
        self.homes[user] = self.build(view, "home")
        self._store.put("home", user, self.homes[user])
        return self.homes[user]

    def close(self, user: str, modal: Json, whole_stack: bool = False) -> None:
        """Close this modal, leaving alone any that the app has opened since."""
        if modal in self._stacks[user]:
            self._stacks[user] = [] if whole_stack else [m for m in self._stacks[user] if m is not modal]
            self._store.touch()
