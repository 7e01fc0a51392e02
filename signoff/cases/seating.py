"""Who fills which of a round's places, and whether there are people enough. Each person fills one."""

from dataclasses import dataclass

from signoff.cases.rounds import Round, Vote

# Someone's vote, and the vote of the colleague whom they stand in for.
USED_BY_ONE_VOTE = 2


@dataclass(frozen=True)
class Roster:
    """Who could still approve, by the name that a round has for them. A long list may be cut short."""

    people: dict[str, list[str]]
    stand_ins: dict[str, str]

    def of_group(self, round: Round, group: int) -> set[str]:
        named = round.stages[group].awaited
        return {person for name in named for person in self.people.get(name, [])} - round.voters


def open_groups(round: Round) -> dict[int, list[tuple[Vote, int]]]:
    """The groups that can take an approval now, each with the moves that would make room for it.

    A full group can, if one who filled it is also in a group that is open.
    """
    found: dict[int, list[tuple[Vote, int]]] = {group: [] for group in round.lacking}
    for group in (queue := list(found)):
        for vote in round.approvals:
            if group in vote.also and vote.stage not in found:
                found[vote.stage] = [(vote, group), *found[group]]
                queue.append(vote.stage)
    return found


def awaited(round: Round) -> list[str]:
    return list(dict.fromkeys(name for group in open_groups(round) for name in round.stages[group].awaited))


def make_room(round: Round, group: int) -> list[Vote]:
    """Moves earlier approvals to other groups of theirs, if the group is full. Gives those that moved."""
    moves = open_groups(round).get(group, [])
    for vote, other in moves:
        vote.also = vote.also | {vote.stage: vote.entitled_by}
        vote.stage, vote.entitled_by = other, vote.also.pop(other)
    return [vote for vote, _ in moves]


def unfinished_groups(round: Round) -> list[int]:
    """All of the current stage, and of those after it."""
    stage = round.stage
    return [] if stage is None else list(range(round.groups_of(stage)[0], len(round.stages)))


def is_dead_end(round: Round, roster: Roster) -> bool:
    """Whether the current stage can't be completed, or only by people whom a later one needs."""
    groups = unfinished_groups(round)
    later = [group for group in groups if round.stage_of(group) != round.stage]
    return _is_worse(_unfilled(round, roster, groups), _unfilled(round, roster, later))


def strands_a_place(round: Round, roster: Roster, vote: Vote) -> bool:
    """Whether the approval would use up someone whom another place needs."""
    groups, after = unfinished_groups(round), round.model_copy(update={"votes": [*round.votes, vote]})
    return _is_worse(_unfilled(after, roster, groups), _unfilled(round, roster, groups))


def _is_worse(unfilled: tuple[int, int], than: tuple[int, int]) -> bool:
    return unfilled[0] > than[0] or unfilled[1] > than[1]


def _unfilled(round: Round, roster: Roster, groups: list[int]) -> tuple[int, int]:
    """How many places stay empty once everyone is back, and how many while stand-ins act for the absent."""
    pools = [
        roster.of_group(round, group)
        | {vote.user for vote in round.approvals if group in (vote.stage, *vote.also)}
        for group in groups
        for _ in range(round.stages[group].quorum)
    ]
    acting = {away: other for away, other in roster.stand_ins.items() if not {away, other} & round.voters}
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
