"""The one permission check. Decisions are not checked here: only the workflow can accept one."""

from typing import Literal

from activities.review.casefile import CaseFile
from activities.review.records import Event, Round
from activities.store import events
from activities.store.cases import clock
from bot.operations.errors import Forbidden, NoSuchCase
from bot.operations.signoff import Signoff

Role = Literal["requester", "reviewer", "onlooker", "admin", "auditor", "program"]

# An actor is a Slack user id, or one of these.
PROGRAM = "api"
SIGNOFF = "signoff"

ALLOWED: dict[str, set[Role]] = {
    "status": {"requester", "reviewer", "onlooker", "admin", "auditor", "program"},
    "evidence": {"reviewer", "onlooker", "admin", "auditor"},
    "facts": {"requester", "program"},
    "withdraw": {"requester", "program"},
    "nudge": {"requester"},
    "cancel": {"admin"},
    "reassign": {"admin"},
    "retry": {"admin"},
    "resolve": {"admin"},
}


async def require(
    signoff: Signoff, actor: str, ability: str, file: CaseFile, round: Round | None = None
) -> None:
    """Someone with no part in a case is told that there is no such case."""
    if actor == file.case.requester and "requester" in ALLOWED[ability]:
        return  # Needs no look-up, so it works while Slack's API is down.
    roles = await roles_in(signoff, actor, file, round or file.round)
    if roles & ALLOWED[ability]:
        return
    case = file.case
    denial = Event(
        case_id=case.id,
        playbook=case.playbook,
        at=clock(),
        kind="forbidden",
        actor=actor,
        data={"to": ability},
    )
    await events.add(signoff.database, denial)
    raise Forbidden if roles else NoSuchCase


async def roles_in(signoff: Signoff, actor: str, file: CaseFile, round: Round | None) -> set[Role]:
    if actor == PROGRAM:
        return {"program"}
    settings, directory = signoff.settings, signoff.directory
    reviewers = round.reviewers if round else []
    standing = await directory.standing(actor, [*settings.admins, *settings.auditors, *reviewers])
    roles: set[Role] = {"requester"} if actor == file.case.requester else set()
    if standing.account != "member":
        return roles
    if standing.holds.intersection(settings.admins):
        roles.add("admin")
    if standing.holds.intersection(settings.auditors):
        roles.add("auditor")
    if actor in file.case.barred:
        return roles
    if any(one.holds.intersection(reviewers) for one in (standing, *standing.stands_in_for)):
        roles.add("reviewer")
    elif channel := await directory.channel(file.today.spec.review.channel):
        review_channel = (channel.private and not channel.shared) or file.today.spec.review.allow_open_channel
        if review_channel and actor in await directory.channel_members(channel.id):
            roles.add("onlooker")
    return roles
