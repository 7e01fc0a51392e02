"""Whether there are people enough for the approvals that a round still needs. Each person gives one."""

from collections.abc import Collection
from dataclasses import dataclass

from signoff.cases.records import Round

# Someone's vote, and the vote of the colleague whom they stand in for.
USED_BY_ONE_VOTE = 2


@dataclass(frozen=True)
class Roster:
    """Who could still approve, by the name that a round has for them. A long list may be cut short."""

    people: dict[str, list[str]]
    stand_ins: dict[str, str]


def open_places(round: Round) -> list[int]:
    """The stage of each approval that is still needed."""
    places = [index for index, seats in enumerate(round.stages) for _ in range(seats.quorum)]
    for vote in round.approvals:
        if vote.stage in places:
            places.remove(vote.stage)
    return places


def is_dead_end(round: Round, roster: Roster) -> bool:
    """Whether the current stage can't be completed, or only by people whom a later one needs."""
    places = open_places(round)
    later = [stage for stage in places if stage != round.stage]
    return _is_worse(_unfilled(round, roster, places), _unfilled(round, roster, later))


def strands_a_place(round: Round, roster: Roster, stage: int, voters: Collection[str]) -> bool:
    """Whether an approval at this stage would use up someone whom another place needs."""
    places = open_places(round)
    before = _unfilled(round, roster, places)
    if stage in places:
        places.remove(stage)
    return _is_worse(_unfilled(round, roster, places, voters), before)


def _is_worse(unfilled: tuple[int, int], than: tuple[int, int]) -> bool:
    return unfilled[0] > than[0] or unfilled[1] > than[1]


def _unfilled(round: Round, roster: Roster, places: list[int], used: Collection[str] = ()) -> tuple[int, int]:
    """How many places stay empty once everyone is back, and how many while stand-ins act for the absent."""
    pools = [
        {person for name in round.stages[stage].awaited for person in roster.people.get(name, [])} - {*used}
        for stage in places
    ]
    acting = {person: stand_in for person, stand_in in roster.stand_ins.items() if stand_in not in used}
    return _unmatched(pools), _unmatched([{acting.get(person, person) for person in pool} for pool in pools])


def _unmatched(pools: list[set[str]]) -> int:
    """Of a maximum matching of places to people, by augmenting paths."""
    place_of: dict[str, int] = {}

    def fill(place: int, tried: set[str]) -> bool:
        for person in pools[place]:
            if person not in tried:
                tried.add(person)
                if person not in place_of or fill(place_of[person], tried):
                    place_of[person] = place
                    return True
        return False

    return sum(not fill(place, set()) for place in range(len(pools)))
