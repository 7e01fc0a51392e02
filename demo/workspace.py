"""Gives the simulated workspace the channels, groups and people that the playbooks name."""

import hashlib
import re
from pathlib import Path

from pydantic import BaseModel
from slack_sdk.web.async_client import AsyncWebClient

from demo.playbooks import read_yaml
from demo.slacksim import Simulator

_FIRST_REVIEWERS = ["UREVIEWER1", "UREVIEWER2"]
# In the order that they join a group to meet its quorum.
_STAFF = ["USENIOR", "UADMIN", "UREVIEWER2", "UREVIEWER1"]


class Stage(BaseModel):
    reviewers: list[str] = []
    quorum: int = 1


class Escalation(BaseModel):
    to: list[str] = []


class Review(BaseModel):
    channel: str
    stages: list[Stage] = []
    override: list[str] = []
    escalate: Escalation | None = None

    @property
    def channel_name(self) -> str:
        return self.channel.removeprefix("#").lower()

    @property
    def channel_id(self) -> str:
        if not self.channel.startswith("#"):
            return self.channel
        return "C" + re.sub(r"[\W_]", "", self.channel).upper()

    def named(self) -> list[str]:
        entries = [entry for stage in self.stages for entry in stage.reviewers]
        entries += self.override + (self.escalate.to if self.escalate else [])
        return [entry.strip().lower() for entry in entries if "${" not in entry]


class _Playbook(BaseModel):
    review: Review


def read_review(playbook_folder: Path) -> Review:
    return read_yaml(playbook_folder / "playbook.yml", _Playbook).review


async def prepare(sim: Simulator, playbook_folders: list[Path]) -> None:
    """Add only what is absent, so that changes made in an earlier run stay."""
    reviews = [read_review(folder) for folder in playbook_folders]
    slack = AsyncWebClient(token=sim.bot_token, base_url=sim.api_url)
    channels = await slack.conversations_list(types="public_channel,private_channel", limit=1000)
    known_channels = {channel[key] for channel in channels["channels"] for key in ("id", "name")}
    known_groups = {group["handle"] for group in (await slack.usergroups_list())["usergroups"]}

    for review in reviews:
        if known_channels.isdisjoint({review.channel_id, review.channel_name}):
            await sim.control.channel(
                id=review.channel_id, name=review.channel_name, is_private=True, members=["UBOT", *_STAFF]
            )
    for handle, users in _groups(reviews).items():
        if handle not in known_groups:
            await sim.control.group(handle=handle, users=users)
    for email in {entry for review in reviews for entry in review.named() if "@" in entry[1:]}:
        user_id = "U" + hashlib.sha256(email.encode()).hexdigest()[:10].upper()
        await sim.control.user(id=user_id, name=email.partition("@")[0], email=email)


def _groups(reviews: list[Review]) -> dict[str, list[str]]:
    groups = {}
    for entry in sorted({entry for review in reviews for entry in review.named() if entry.startswith("@")}):
        uses = [
            (position, stage.quorum)
            for review in reviews
            for position, stage in enumerate(review.stages)
            if entry in map(str.lower, stage.reviewers)
        ]
        users = _FIRST_REVIEWERS if any(position == 0 for position, _ in uses) else ["USENIOR"]
        size = max([len(users), *(quorum for _, quorum in uses)])
        groups[entry.removeprefix("@")] = list(dict.fromkeys(users + _STAFF))[:size]
    return groups
