"""How Slack rewrites text: links, mentions and escapes."""

import html
import re

from demo.slacksim.workspace import Workspace

URL = r"https?://[^\s<>|*`]*[^\s<>|*`.,;:!?)'\"]"
EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
CODE = r"```.*?```|`[^`\n]+`"
TYPED_MARKUP = r"<(?:[@#][A-Z]|!subteam\^|https?://|mailto:|tel:)[^<>]*>"
BROADCASTS = {f"@{word}": f"<!{word}>" for word in ("here", "channel", "everyone")}


def shared_names(workspace: Workspace) -> dict[str, str]:
    """The markup for each name that Slack finds in an app's text as well as in a person's."""
    groups = {f"@{g.handle}": f"<!subteam^{g.id}|@{g.handle}>" for g in workspace.groups.values()}
    channels = {
        f"#{c.name}": f"<#{c.id}|{'' if c.is_private else c.name}>"
        for c in workspace.channels.values()
        if not c.dm_user
    }
    return BROADCASTS | groups | channels


def link(text: str, names: dict[str, str], keep: str = r"<[^<>]*>", escape: bool = False) -> str:
    """Turn bare URLs, addresses and the given lower-case names into markup, except in code."""
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    pattern = (
        rf"(?P<keep>{keep})|(?P<code>{CODE})|(?P<url>{URL})|(?P<email>{EMAIL})"
        rf"|(?<![\w&])(?P<name>(?ai:{longest_first}))(?![\w-])|[&<>]"
    )

    def rewrite(match: re.Match[str]) -> str:
        found = html.escape(match[0], quote=False) if escape and not match["keep"] else match[0]
        if match["name"]:
            return names[match[0].lower()]
        if match["email"]:
            return f"<mailto:{found}|{found}>"
        return f"<{found}>" if match["url"] else found

    return re.sub(pattern, rewrite, text, flags=re.DOTALL)


def from_typing(text: str, workspace: Workspace, label_people: bool = False) -> str:
    """What the app receives when a person types this."""
    people = {
        f"@{name.lower()}": f"<@{user.id}|{user.handle}>" if label_people else f"<@{user.id}>"
        for user in workspace.users.values()
        for name in (user.name, user.handle)
    }
    return link(text, people | shared_names(workspace), keep=TYPED_MARKUP, escape=True)
