"""Who else reads what is posted in a review channel."""

from activities.review.casefile import CaseFile
from activities.slack.client import SlackError
from bot.operations.signoff import Signoff

# Each member costs a look-up, and Slack allows 100 a minute.
MAX_CHECKED = 50


async def is_closed_to_barred(signoff: Signoff, file: CaseFile) -> bool:
    """Whether the review channel is out of sight of the case's requester and beneficiary."""
    try:
        return bool(await _members_unless_barred(signoff, file))
    except SlackError:
        return False


async def may_all_see_evidence(signoff: Signoff, file: CaseFile, channel_id: str) -> bool:
    directory = signoff.directory
    try:
        channel = await directory.channel(file.today.spec.review.channel)
        if channel is None or channel.id != channel_id or channel.shared:
            return False
        members = set(await _members_unless_barred(signoff, file)) - {(await directory.identity())["user_id"]}
        if not 0 < len(members) <= MAX_CHECKED:
            return False
        return {await directory.account(member) for member in members} <= {"member", "deactivated"}
    except SlackError:
        return False


async def _members_unless_barred(signoff: Signoff, file: CaseFile) -> list[str]:
    """Nobody, if a barred person is among them or can look in."""
    channel = await signoff.directory.channel(file.today.spec.review.channel)
    members = await signoff.directory.channel_members(channel.id) if channel and channel.private else []
    return [] if set(members).intersection(file.case.barred) else members
