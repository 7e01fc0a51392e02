"""How much of a case may be shown in a place, given all who can read there now."""

from typing import Literal

from bot.services import access
from bot.services.context import Signoff
from signoff.cases.casefile import CaseFile
from signoff.slack.client import unless_refused
from signoff.store import outbox

# Each member costs a look-up an hour, and Slack allows 100 a minute.
MAX_CHECKED = 100
# How far back a channel's cards are redrawn when someone joins it. That takes Slack 20 minutes.
MAX_REDRAWN = 1000

Clearance = Literal["everything", "no_reasons", "no_content"]


async def clearance_of_channel(signoff: Signoff, file: CaseFile, name_or_id: str) -> Clearance:
    """Raises SlackError in an outage. What Slack refuses to tell clears nothing."""
    directory, review = signoff.directory, file.today.spec.review
    with unless_refused():
        channel = await directory.channel(name_or_id)
        if channel is None or channel != await directory.channel(review.channel):
            return "no_content"
        if channel.is_open and not review.allow_open_channel:
            return "no_content"
        if await _all_may_read(signoff, file, await directory.channel_members(channel.id)):
            # The requester can look into an open channel without joining it.
            return "no_reasons" if channel.is_open else "everything"
    return "no_content"


async def _all_may_read(signoff: Signoff, file: CaseFile, members: list[str]) -> bool:
    if len(members) > MAX_CHECKED or set(members).intersection(file.case.barred):
        return False
    if await signoff.directory.outsiders(members):
        return False
    round = file.round
    replaced = [name for name in round.reviewers if name not in round.readers] if round else []
    for person in set(await signoff.directory.people(replaced)).intersection(members):
        is_member = await signoff.directory.account(person) == "member"
        if is_member and not await access.may_read(signoff, person, file):
            return False
    return True


async def note_member(signoff: Signoff, channel_id: str, person: str) -> None:
    """A new member can scroll back, so the cards that they may not read are redrawn."""
    is_outsider = bool(await signoff.directory.outsiders([person]))
    await outbox.redraw_shown_cards(
        signoff.database, channel_id, None if is_outsider else person, MAX_REDRAWN
    )


async def note_leaver(signoff: Signoff, channel_id: str) -> None:
    await outbox.redraw_withheld_cards(signoff.database, channel_id, MAX_REDRAWN)


async def note_guest(signoff: Signoff, person: str) -> None:
    """They may have been a full member until now."""
    directory = signoff.directory
    for name in {playbook.spec.review.channel for playbook in signoff.library.in_use.values()}:
        channel = await directory.channel(name)
        if channel and person in await directory.channel_members(channel.id):
            await note_member(signoff, channel.id, person)
