"""The checks of Slack. They bypass the directory's cache, so they need no database and see today's state."""

import secrets
from typing import Any

from slack_sdk.web.async_client import AsyncWebClient

from bot.doctor.report import Problem, Report
from bot.settings import Settings
from signoff.playbook.load import Playbook
from signoff.playbook.scalars import as_reviewer
from signoff.playbook.schema import Review
from signoff.slack.client import call, pages
from signoff.slack.directory import classify

# The manifest's. A test keeps the two alike.
SCOPES = {
    *("app_mentions:read", "channels:history", "channels:read", "chat:write", "commands", "files:read"),
    *("files:write", "groups:history", "groups:read", "im:history", "im:write", "usergroups:read"),
    *("users:read", "users:read.email"),
}


async def examine(report: Report, slack: AsyncWebClient, settings: Settings, books: list[Playbook]) -> None:
    with report.checking("App token", "Create an app-level token with connections:write.") as check:
        settings.require_a_way_in()
        if settings.slack_app_token:
            await call(slack.apps_connections_open(app_token=settings.slack_app_token.get_secret_value()))
            check.found = "Socket Mode can connect."
        else:
            check.result, check.found = "skipped", "Only a request from Slack can test a signing secret."
    identity = None
    with report.checking("Bot token", "Set SLACK_BOT_TOKEN to the app's Bot User OAuth Token.") as check:
        identity = await call(slack.auth_test())
        check.found = f"It is {identity['user_id']} in the workspace {identity['team_id']}."
    if identity is None:
        for name in ("Scopes", "Channels", "People", "Metadata"):
            report.skip(name, "This needs the bot token.")
        return
    with report.checking("Scopes", "Add them under OAuth & Permissions, and reinstall the app.") as check:
        headers = {name.lower(): value for name, value in (await slack.auth_test()).headers.items()}
        if missing := SCOPES - {scope.strip() for scope in headers.get("x-oauth-scopes", "").split(",")}:
            raise Problem(f"The token lacks {', '.join(sorted(missing))}.")
        check.found = f"It has all {len(SCOPES)}."
    channels = await _channels(report, slack, books)
    for name, needed in _named(settings, books).items():
        fix = "Correct the name, or create the user group. Groups need a paid plan."
        with report.checking(f"People {name}", fix) as check:
            check.found = await _enough_members(slack, identity, name, needed)
    if not channels:
        report.skip("Metadata", "This needs a review channel.")
        return
    with report.checking("Metadata", "Let the app post, read history and delete its own messages.") as check:
        await _read_back(slack, channels[0])
        check.found = "A test message was posted, found by its metadata, and deleted."


async def _channels(report: Report, slack: AsyncWebClient, playbooks: list[Playbook]) -> list[str]:
    usable = []
    for playbook in playbooks:
        review = playbook.spec.review
        fix = f"Create {review.channel} as a private channel, and type /invite @Signoff there."
        with report.checking(f"Channel of {playbook.name}", fix) as check:
            usable.append(await _review_channel(slack, review))
            check.found = f"Signoff is in {review.channel}."
    return usable


async def _review_channel(slack: AsyncWebClient, review: Review) -> str:
    types = "public_channel,private_channel"
    async for found in pages(slack.users_conversations, "channels", types=types, exclude_archived=True):
        if review.channel in (found["id"], f"#{found['name']}"):
            shared = found.get("is_ext_shared") or found.get("is_pending_ext_shared")
            if (shared or not found.get("is_private")) and not review.allow_open_channel:
                fix = "Make it private and unshared, or set review.allow_open_channel."
                raise Problem(f"{review.channel} is public or shared.", fix)
            return str(found["id"])
    raise Problem(f"Signoff is not in {review.channel}.")


def _named(settings: Settings, playbooks: list[Playbook]) -> dict[str, int]:
    """Each person and group that is named outright, with how many members it needs."""
    names = [*settings.admins, *settings.auditors]
    needed: dict[str, int] = {}
    for spec in (playbook.spec for playbook in playbooks):
        review = spec.review
        names += [
            *review.override,
            *(review.escalate.to if review.escalate else []),
            *(spec.requesters or []),
        ]
        for stage in review.stages:
            names += stage.reviewers
            if len(stage.reviewers) == 1:
                needed[stage.reviewers[0]] = max(stage.quorum, needed.get(stage.reviewers[0], 1))
    return {name: needed.get(name, 1) for name in names if "${" not in name and as_reviewer(name)}


async def _enough_members(slack: AsyncWebClient, identity: dict[str, Any], name: str, needed: int) -> str:
    if name.startswith("@"):
        groups = (await call(slack.usergroups_list()))["usergroups"]
        ids = [one["id"] for one in groups if f"@{one['handle']}" == name and not one.get("date_delete")]
        if not ids:
            raise Problem("There is no such user group.")
        users = (await call(slack.usergroups_users_list(usergroup=ids[0])))["users"]
    else:
        users = [(await call(slack.users_lookupByEmail(email=name)))["user"]["id"] if "@" in name else name]
    members = 0
    for user in users:
        members += classify((await call(slack.users_info(user=user)))["user"], identity) == "member"
        if members == needed:
            return f"It names at least the {needed} needed."
    fix = "Name or add active full members. Guests, outsiders and deactivated accounts don't count."
    raise Problem(f"It names {members} of the {needed} needed.", fix)


async def _read_back(slack: AsyncWebClient, channel: str) -> None:
    """A post whose reply was lost is found this way. Without it, a card could be doubled."""
    metadata = {"event_type": "signoff_message", "event_payload": {"key": secrets.token_hex(16)}}
    text = f"A test by signoff doctor, which deletes it at once. {secrets.token_hex(4)}"
    posted, recent = None, []
    try:
        posted = (await call(slack.chat_postMessage(channel=channel, text=text, metadata=metadata)))["ts"]
    finally:
        try:
            # Also after a failure, because the post may have landed all the same.
            history = slack.conversations_history(channel=channel, limit=100, include_all_metadata=True)
            recent = [one for one in (await call(history))["messages"] if one.get("text") == text]
        finally:
            for ts in {posted, *(one["ts"] for one in recent)} - {None}:
                await call(slack.chat_delete(channel=channel, ts=str(ts)))
    if not any(one.get("metadata") == metadata for one in recent):
        fix = "Keep the app internal, and have a Slack admin check that message metadata is allowed."
        raise Problem("The test message came back without its metadata.", fix)
