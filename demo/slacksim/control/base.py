"""Look-ups and payload parts that the control calls share."""

from demo.slacksim.common import APP, BOT_USER, TEAM, TEAM_DOMAIN, ControlError, Json
from demo.slacksim.delivery import Ack
from demo.slacksim.messages import Post
from demo.slacksim.workspace import Channel, User
from demo.slacksim.world import World

FAILURES = {
    "http_timeout": "The app did not respond within 3 seconds.",
    "http_error": "The app responded with an error.",
    "connection_failed": "The app is not connected.",
}


def outcome(ack: Ack) -> Json:
    """`error` is what the person is shown."""
    return {"acked": ack.ok, "ack": ack.body, "error": FAILURES.get(ack.failure)}


class Base:
    def __init__(self, world: World) -> None:
        self._world = world

    def _user(self, user_id: str) -> User:
        users = self._world.workspace.users
        if not isinstance(user_id, str) or user_id not in users:
            raise ControlError(f"There is no user {user_id!r}.")
        return users[user_id]

    def _channel(self, channel_id: str, user: User | None) -> Channel:
        if channel_id == BOT_USER and user:
            return self._world.workspace.dm(user.id)
        if channel_id not in self._world.workspace.channels:
            raise ControlError(f"There is no channel {channel_id!r}.")
        return self._world.workspace.channels[channel_id]

    def _post(self, channel: Channel, ts: str) -> Post:
        post = self._world.messages.get(channel.id, ts)
        if not post:
            raise ControlError(f"There is no message {ts!r} in {channel.id}.")
        return post

    def _modal(self, user: User) -> Json:
        modal = self._world.surfaces.top(user.id)
        if not modal:
            raise ControlError(f"{user.id} has no modal open.")
        return modal

    async def _interact(self, kind: str, user: User, fields: Json) -> Ack:
        if not self._world.manifest.interactive:
            raise ControlError("The manifest does not turn on interactivity.")
        enterprise_id = self._world.workspace.enterprise_id
        payload = {
            "type": kind,
            "api_app_id": APP,
            # An outsider's submission names their own team, not the one that installed the app.
            "team": {"id": user.team_id if kind == "view_submission" else TEAM, "domain": TEAM_DOMAIN},
            "enterprise": {"id": enterprise_id, "name": "Simulator"} if enterprise_id else None,
            "is_enterprise_install": False,
            "user": {"id": user.id, "username": user.handle, "name": user.handle, "team_id": user.team_id},
            **fields,
        }
        if kind != "view_closed":
            payload["trigger_id"] = self._world.surfaces.new_trigger(user.id)
        return await self._world.delivery.send("interactive", payload)
