"""The people, channels and user groups."""

from dataclasses import asdict, dataclass, field

from demo.slacksim.common import BOT_USER, GENERAL, TEAM, Json, present
from demo.slacksim.store import Store


@dataclass
class User:
    id: str
    name: str
    email: str | None = None
    deleted: bool = False
    is_restricted: bool = False
    team_id: str = TEAM
    enterprise_user: Json | None = None

    @property
    def handle(self) -> str:
        return self.name.lower().replace(" ", "")

    def wire(self, with_email: bool) -> Json:
        names = {"real_name": self.name, "display_name": self.name}
        return present(
            id=self.id,
            team_id=self.team_id,
            name=self.handle,
            real_name=self.name,
            deleted=self.deleted,
            is_bot=self.id == BOT_USER,
            is_app_user=False,
            is_restricted=self.is_restricted,
            is_ultra_restricted=False,
            tz="UTC",
            tz_offset=0,
            enterprise_user=self.enterprise_user,
            profile=present(**names, team=self.team_id, email=self.email if with_email else None),
        )


@dataclass
class Channel:
    id: str
    name: str
    members: list[str] = field(default_factory=lambda: [BOT_USER])
    is_private: bool = False
    is_ext_shared: bool = False
    is_archived: bool = False
    dm_user: str | None = None

    @property
    def kind(self) -> str:
        """The word that Slack's scopes and subscriptions use for this kind of conversation."""
        return "im" if self.dm_user else "groups" if self.is_private else "channels"

    @property
    def has_bot(self) -> bool:
        return BOT_USER in self.members

    def shows_to(self, user: User) -> bool:
        is_full_member = user.team_id == TEAM and not user.is_restricted
        return user.id in self.members or (is_full_member and not self.is_private)

    def wire(self) -> Json:
        if self.dm_user:
            return {"id": self.id, "is_im": True, "is_archived": False, "user": self.dm_user}
        return {
            "id": self.id,
            "name": self.name,
            "is_channel": True,
            "is_im": False,
            "is_mpim": False,
            "is_general": self.id == GENERAL,
            "is_private": self.is_private,
            "is_archived": self.is_archived,
            "is_shared": self.is_ext_shared,
            "is_ext_shared": self.is_ext_shared,
            "is_pending_ext_shared": False,
            "is_org_shared": False,
            "is_member": self.has_bot,
            "context_team_id": TEAM,
        }


@dataclass
class Group:
    id: str
    handle: str
    users: list[str]


def default_people() -> list[User]:
    return [
        User("UREQUESTER", "Requester", "requester@example.com"),
        User("UREVIEWER1", "Reviewer 1", "reviewer1@example.com"),
        User("UREVIEWER2", "Reviewer 2", "reviewer2@example.com"),
        User("USENIOR", "Senior reviewer", "senior@example.com"),
        User("UADMIN", "Admin", "admin@example.com"),
        User("UAUDITOR", "Auditor", "auditor@example.com"),
        User("UBYSTANDER", "Bystander", "bystander@example.com"),
        User("UGUEST", "Guest", "guest@example.com", is_restricted=True),
        User("UEXTERNAL", "External", "external@example.com", team_id="TOTHER"),
    ]


class Workspace:
    def __init__(self, store: Store, bot_name: str) -> None:
        self._store = store
        self.free_plan = False
        self.enterprise_id: str | None = None
        self.users = {key: User(**body) for key, body in store.load("user").items()}
        self.channels = {key: Channel(**body) for key, body in store.load("channel").items()}
        self.groups = {key: Group(**body) for key, body in store.load("group").items()}
        if GENERAL not in self.channels:
            for user in [User(BOT_USER, bot_name), *default_people()]:
                self.save_user(user)
            self.save_channel(Channel(GENERAL, "general", list(self.users)))

    def save_user(self, user: User) -> None:
        self.users[user.id] = user
        self._store.put("user", user.id, asdict(user))

    def save_channel(self, channel: Channel) -> None:
        self.channels[channel.id] = channel
        self._store.put("channel", channel.id, asdict(channel))

    def save_group(self, group: Group) -> None:
        self.groups[group.id] = group
        self._store.put("group", group.id, asdict(group))

    def dm(self, user: str) -> Channel:
        """The person's direct messages with the bot."""
        channel_id = f"D{user}"
        if channel_id not in self.channels:
            self.save_channel(Channel(channel_id, "directmessage", [BOT_USER, user], True, dm_user=user))
        return self.channels[channel_id]

    def channel_named(self, name: str) -> Channel | None:
        return next((c for c in self.channels.values() if c.name == name and not c.dm_user), None)
