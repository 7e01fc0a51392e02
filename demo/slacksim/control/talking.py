"""A person types and reads."""

import asyncio
import base64
import copy
import uuid
from typing import Any

from demo.slacksim.args import Args
from demo.slacksim.common import APP, TEAM, TEAM_DOMAIN, ControlError, Json, SlackError, present
from demo.slacksim.content import MAX_TEXT
from demo.slacksim.control.base import Base, outcome
from demo.slacksim.markup import from_typing
from demo.slacksim.responses import Origin
from demo.slacksim.workspace import Channel, User


class Talking(Base):
    async def say(
        self,
        user: str,
        channel: str,
        text: str = "",
        thread_ts: str | None = None,
        files: list[Json] | None = None,
    ) -> Json:
        person = self._user(user)
        place = self._open_channel(channel, person)
        if thread_ts:
            self._post(place, thread_ts)
        if not text.strip() and not files:
            raise ControlError("A message needs text or a file.")
        content = present(
            user=user,
            text=self._typed(text),
            client_msg_id=str(uuid.uuid4()),
            subtype="file_share" if files else None,
            user_team=person.team_id if person.team_id != TEAM or place.is_ext_shared else None,
        )
        file_ids = [self._share(person, place, *file) for file in [read_file(each) for each in files or []]]
        post = self._world.messages.add(place.id, content, thread_ts, file_ids=file_ids)
        await asyncio.gather(*self._world.chat.announce(post))
        return {"channel": place.id, "ts": post.ts}

    async def edit(self, user: str, channel: str, ts: str, text: str) -> Json:
        post = self._post(self._open_channel(channel, self._user(user)), ts)
        if post.message["user"] != user:
            raise ControlError(f"{user} did not write that message.")
        await asyncio.gather(*self._world.chat.edit(post, {"text": self._typed(text)}))
        return {"channel": post.channel, "ts": ts}

    async def delete(self, channel: str, ts: str, user: str | None = None) -> Json:
        post = self._post(self._channel(channel, self._user(user) if user else None), ts)
        await asyncio.gather(*self._world.chat.delete(post))
        return {"channel": post.channel, "ts": ts}

    async def command(self, user: str, channel: str, text: str = "") -> Json:
        person = self._user(user)
        place = self._open_channel(channel, person)
        name, arguments = self._split_command(text)
        if person.team_id != TEAM and not person.enterprise_user:
            raise ControlError(f"People from another organization cannot use {name}.")
        origin = Origin(user, place.id)
        payload = present(
            command=name,
            text=arguments,
            team_id=TEAM,
            team_domain=TEAM_DOMAIN,
            enterprise_id=self._world.workspace.enterprise_id,
            api_app_id=APP,
            is_enterprise_install="false",
            channel_id=place.id,
            channel_name=place.name,
            user_id=user,
            user_name=person.handle,
            response_url=self._world.url + self._world.responses.issue(origin),
            trigger_id=self._world.surfaces.new_trigger(user),
        )
        ack = await self._world.delivery.send("slash_commands", payload)
        result = outcome(ack)
        if ack.body.get("text") or ack.body.get("blocks"):
            try:
                self._world.responses.answer(origin, Args(ack.body))
            except SlackError as error:
                result["error"] = f"The app's answer was refused: {error}"
        return result

    async def messages(self, user: str, channel: str | None = None) -> list[Json]:
        person = self._user(user)
        places = [self._channel(channel, person)] if channel else self._world.workspace.channels.values()
        posts = [
            post
            for place in places
            for post in self._world.messages.in_channel(place.id)
            if post.only_for == user or (not post.only_for and place.shows_to(person))
        ]
        posts.sort(key=lambda post: post.ts)
        return copy.deepcopy([self._world.chat.wire(post) | {"channel": post.channel} for post in posts])

    def _open_channel(self, channel_id: str, user: User) -> Channel:
        channel = self._channel(channel_id, user)
        if not channel.shows_to(user):
            raise ControlError(f"{user.id} is not in {channel.id}.")
        if channel.is_archived:
            raise ControlError(f"{channel.id} is archived.")
        return channel

    def _typed(self, text: str, label_people: bool = False) -> str:
        if len(text) > MAX_TEXT:
            raise ControlError(f"A message can have at most {MAX_TEXT:,} characters.")
        return from_typing(text, self._world.workspace, label_people)

    def _split_command(self, text: str) -> tuple[str, str]:
        commands = self._world.manifest.commands
        if not text.startswith("/"):
            text = f"{next(iter(commands), '/')} {text}"
        name = text.split()[0]
        if name not in commands:
            raise ControlError(f"{name} is not a valid command.")
        arguments = text.removeprefix(name).strip()
        escaped = commands[name].get("should_escape")
        return name, self._typed(arguments, label_people=True) if escaped else arguments

    def _share(self, user: User, channel: Channel, name: str, content: bytes) -> str:
        record = self._world.files.reserve(user.id, name, len(content))
        self._world.files.write(record["id"], content)
        self._world.files.save(record | {"completed": True, "channels": [channel.id]})
        return str(record["id"])


def read_file(file: Any) -> tuple[str, bytes]:
    match file:
        case {"name": str(name), "content": str(content)} if name:
            return name, content.encode()
        case {"name": str(name), "content_base64": str(content)} if name:
            try:
                return name, base64.b64decode(content, validate=True)
            except ValueError:
                raise ControlError(f"The content_base64 of {name} is not base64.") from None
    raise ControlError("Each file needs a name, and text in content or content_base64.")
