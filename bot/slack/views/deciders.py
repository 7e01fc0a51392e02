"""Who has decided a round, and who is still awaited, as a card says it."""

from bot.slack.views.blocks import each_of, escape, listed, mention
from bot.slack.views.markup import MRKDWN, Markup
from signoff.cases import seating
from signoff.cases.rounds import Round, Vote

MAX_NAMES = 10


def voter(vote: Vote, markup: Markup = MRKDWN) -> str:
    absent = f" (for {markup.person(vote.on_behalf_of)})" if vote.on_behalf_of else ""
    return markup.person(vote.user) + absent


def deciders(round: Round, markup: Markup = MRKDWN) -> str:
    votes = round.approvals if round.state == "approved" else round.votes[-1:]
    return listed(voter(vote, markup) for vote in votes)


def reviewer_mention(reviewer: str, id: str) -> str:
    if not id:
        return escape(reviewer)
    return f"<!subteam^{id}>" if reviewer.startswith("@") else mention(id)


def stage_lines(round: Round, names: dict[str, str], markup: Markup) -> list[str]:
    entries = []
    for stage in range(round.stage_of(len(round.stages) - 1) + 1):
        groups = round.groups_of(stage)
        for group in groups:
            if approvals := [vote for vote in round.approvals if vote.stage == group]:
                whose = (
                    f" for {markup.text(approvals[0].entitled_by)}"
                    if groups[1:] and approvals[0].entitled_by[0] == "@"
                    else ""
                )
                entries.append(f"✅ Approved by {listed(voter(vote, markup) for vote in approvals)}{whose}")
        if not (lacking := [_awaited(round, group, names) for group in groups if round.lacks(group)]):
            continue
        awaited = each_of(lacking)
        if stage == round.stage:
            entries.append(f"{markup.bold('Waiting for')} {awaited} until {markup.time(round.expires_at)}")
            entries += _in_their_place(round, names, markup)
        else:
            entries.append(f"Then {awaited}")
    if round.needs_override and round.override:
        overriders = listed((names[reviewer] for reviewer in round.override[:MAX_NAMES]), "or")
        entries.append(f"Only {overriders} can approve against a decline, with a reason.")
    if round.claimed_by:
        entries.append(f"👀 {markup.person(round.claimed_by)} is on it")
    return entries


def _awaited(round: Round, group: int, names: dict[str, str]) -> str:
    seats, needed = round.stages[group], round.lacks(group)
    who = _one_of(round, group, names)
    return who if seats.quorum == 1 else f"{needed} {'more ' if needed < seats.quorum else ''}of {who}"


def _one_of(round: Round, group: int, names: dict[str, str]) -> str:
    awaited = round.stages[group].awaited
    left = [one for one in awaited if one not in round.voters] or awaited
    others = [f"{len(left) - MAX_NAMES} others"] if left[MAX_NAMES:] else []
    return listed([*(names[reviewer] for reviewer in left[:MAX_NAMES]), *others], "or")


def _in_their_place(round: Round, names: dict[str, str], markup: Markup) -> list[str]:
    return [
        f"Another of {_one_of(round, group, names)} will do too, "
        f"since {markup.person(moves[0][0].user)} can fill either place."
        for group, moves in seating.open_groups(round).items()
        if moves
    ]
