"""Between a round's reviewers, as the playbook names them, and people in Slack."""

import contextlib

from activities.review.casefile import CaseFile
from activities.review.records import Round
from activities.slack.client import SlackError
from activities.store import inbox
from bot.operations.signoff import Signoff


async def awaited(signoff: Signoff, file: CaseFile, round: Round) -> list[str]:
    """Those who could decide the round now, with a stand-in in the place of someone who is away."""
    excluded = {*file.case.barred, *round.voters}
    people = [person for person in await signoff.directory.people(round.awaiting) if person not in excluded]
    stand_ins = await signoff.directory.stand_ins(people)
    present = {person: stand_in for person, stand_in in stand_ins.items() if stand_in not in excluded}
    return list(dict.fromkeys(present.get(person, person) for person in people))


async def enough_reviewers(signoff: Signoff, file: CaseFile, round: Round) -> bool:
    stage = round.stage or 0
    needed = round.stages[stage].quorum - sum(vote.stage == stage for vote in round.approvals)
    for person in await awaited(signoff, file, round):
        needed -= await signoff.directory.account(person) == "member"
        if needed <= 0:
            return True
    return False


async def mentions(signoff: Signoff, round: Round) -> dict[str, str]:
    """The id behind each reviewer of an open round, or "" for one whom Slack doesn't know."""
    ids = dict.fromkeys(round.reviewers if round.state == "open" else [], "")
    for reviewer in ids:
        with contextlib.suppress(SlackError):
            if reviewer.startswith("@"):
                ids[reviewer] = (await signoff.directory.group_ids()).get(reviewer, "")
            else:
                ids[reviewer] = "".join(await signoff.directory.people([reviewer]))
    return ids


async def waiting_for(signoff: Signoff, person: str, limit: int) -> list[inbox.Waiting]:
    groups = set()
    for playbook in signoff.library.installed.values():
        review = playbook.spec.review
        named = [reviewer for stage in review.stages for reviewer in stage.reviewers]
        named += review.escalate.to if review.escalate else []
        groups |= {reviewer for reviewer in named if reviewer.startswith("@")}
    names = await signoff.directory.names_for(person, sorted(groups))
    return await inbox.reviews(signoff.database, person, names, limit)
