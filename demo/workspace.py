"""Gives the simulated workspace the channels, groups and people that the playbooks name."""

import hashlib
import re
from collections.abc import Awaitable
from pathlib import Path

from pydantic import BaseModel
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from demo.playbooks import read_yaml
from demo.slacksim import Simulator

_FIRST_REVIEWERS = ["UREVIEWER1", "UREVIEWER2"]
# In the order that they join a group to meet its quorum.
_STAFF = ["USENIOR", "UADMIN", "UREVIEWER2", "UREVIEWER1"]


class Stage(BaseModel):
    reviewers: list[str] = []
    quorum: int = 1
    all_of: list["Stage"] = []


class Escalation(BaseModel):
    to: list[str] = []


class Review(BaseModel):
    channel: str
    stages: list[Stage] = []
    override: list[str] = []
    escalate: Escalation | None = None

    @property
    def channel_id(self) -> str:
        if re.fullmatch(r"[CG][A-Z0-9]+", self.channel):
            return self.channel
        return "C" + re.sub(r"[^A-Z0-9]", "", self.channel.upper())

    def named(self) -> list[str]:
        entries = [
            entry for stage in self.stages for one in stage.all_of or [stage] for entry in one.reviewers
        ]
        entries += self.override + (self.escalate.to if self.escalate else [])
        return [entry.strip().lower() for entry in entries if "${" not in entry]


class _Playbook(BaseModel):
    review: Review
    requesters: list[str] = []


def read_review(playbook_folder: Path) -> Review:
    return _read(playbook_folder).review


def _read(playbook_folder: Path) -> _Playbook:
    return read_yaml(playbook_folder / "playbook.yml", _Playbook)


async def prepare(sim: Simulator, playbook_folders: list[Path]) -> None:
    """Add only what is absent, so that changes made in an earlier run stay."""
    playbooks = [_read(folder) for folder in playbook_folders]
    reviews = [playbook.review for playbook in playbooks]
    requesters = {entry.strip().lower() for playbook in playbooks for entry in playbook.requesters}
    groups = _groups(reviews)
    for handle in (entry[1:] for entry in requesters if entry.startswith("@")):
        groups[handle] = [*groups.get(handle, []), "UREQUESTER"]
    slack = AsyncWebClient(token=sim.bot_token, base_url=sim.api_url)
    slack.proxy = None  # The client ignores NO_PROXY, and a proxy can't reach this machine's loopback.
    for review in reviews:
        if await _is_absent(slack.conversations_info(channel=review.channel_id)):
            await sim.control.channel(
                id=review.channel_id, name=review.channel, is_private=True, members=["UBOT", *_STAFF]
            )
    known_groups = {group["handle"] for group in (await slack.usergroups_list())["usergroups"]}
    for handle, users in groups.items():
        if handle not in known_groups:
            await sim.control.group(handle=handle, users=users)
    named = requesters.union(*(review.named() for review in reviews))
    for email in (entry for entry in named if "@" in entry[1:]):
        if await _is_absent(slack.users_lookupByEmail(email=email)):
            user_id = "U" + hashlib.sha256(email.encode()).hexdigest()[:10].upper()
            await sim.control.user(id=user_id, name=email.partition("@")[0].title(), email=email)


async def _is_absent(look_up: Awaitable[object]) -> bool:
    try:
        await look_up
    except SlackApiError as error:
        if error.response["error"] in ("channel_not_found", "users_not_found"):
            return True
        raise
    return False


def _groups(reviews: list[Review]) -> dict[str, list[str]]:
    groups = {}
    for entry in sorted({entry for review in reviews for entry in review.named() if entry.startswith("@")}):
        uses = [
            (position, place, group.quorum)
            for review in reviews
            for position, stage in enumerate(review.stages)
            for place, group in enumerate(stage.all_of or [stage])
            if entry in map(str.lower, group.reviewers)
        ]
        # Groups that are awaited together get different people, since each person fills one place.
        place = max((place for _, place, _ in uses), default=0)
        is_first = any(position == 0 for position, _, _ in uses) and not place
        users = _FIRST_REVIEWERS if is_first else [_STAFF[place % len(_STAFF)]]
        size = max([len(users), *(quorum for _, _, quorum in uses)])
        groups[entry.removeprefix("@")] = list(dict.fromkeys(users + _STAFF))[:size]
    return groups
