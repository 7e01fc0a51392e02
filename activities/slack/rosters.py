"""Asks Slack who could still approve a round."""

from activities.review import seating
from activities.review.records import Round
from activities.review.seating import Roster
from activities.slack.directory import Directory


async def roster_of(directory: Directory, round: Round, barred: list[str]) -> Roster:
    places, excluded = seating.open_places(round), {*barred, *round.voters}
    # Each person costs a look-up, and a name with this many can't run short.
    plenty = len(places) + seating.USED_BY_ONE_VOTE
    roster = Roster({}, {})

    async def may_vote(person: str) -> bool:
        return person not in excluded and await directory.account(person) == "member"

    for name in {name for stage in places for name in round.stages[stage].awaited}:
        named = await directory.people([name])
        away, able = await directory.stand_ins(named), roster.people.setdefault(name, [])
        for person in sorted(named, key=away.__contains__):
            if len(able) < plenty and await may_vote(person):
                able.append(person)
                if person in away and await may_vote(away[person]):
                    roster.stand_ins[person] = away[person]
    return roster
