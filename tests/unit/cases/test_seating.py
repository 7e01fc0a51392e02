"""The seating rules, against trying every order of approvals."""

from itertools import permutations

from hypothesis import given, settings
from hypothesis import strategies as st

from signoff.cases import seating
from signoff.cases.rounds import Round, Seats, Vote
from signoff.cases.seating import Roster
from tests.unit.cases.building import case_in, send

PEOPLE = "ABCDE"
stages = st.lists(
    st.tuples(st.sets(st.sampled_from(PEOPLE), min_size=1), st.integers(1, 2)), min_size=1, max_size=3
)


def can_complete(pools, without=""):
    people = [person for person in PEOPLE if person not in without]
    return any(all(map(set.__contains__, pools, order)) for order in permutations(people, len(pools)))


@settings(max_examples=300, derandomize=True, database=None)
@given(stages)
def test_an_approval_is_refused_exactly_if_it_keeps_a_round_from_being_completed(stages):
    seats = [Seats(reviewers=sorted(pool), quorum=quorum) for pool, quorum in stages]
    round, roster = Round.model_construct(stages=seats, votes=[]), Roster({one: [one] for one in PEOPLE}, {})
    pools = [pool for pool, quorum in stages for _ in range(quorum)]

    if can_complete(pools):
        assert not seating.is_dead_end(round, roster)
        for person in pools[0]:
            vote = Vote.model_construct(kind="approve", user=person, stage=0)
            assert seating.strands_a_place(round, roster, vote) != can_complete(pools[1:], person)
    elif can_complete(pools[stages[0][1] :]):
        assert seating.is_dead_end(round, roster)


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(
    stages.filter(lambda groups: all(len(pool) >= quorum for pool, quorum in groups)), st.permutations(PEOPLE)
)
def test_groups_in_parallel_are_complete_exactly_when_those_who_approved_can_fill_them(groups, order):
    all_of = [
        {"reviewers": [f"UP{one}" for one in sorted(pool)], "quorum": quorum} for pool, quorum in groups
    ]
    file = case_in("in_review", review={"stages": [{"all_of": all_of}]})
    pools = [pool for pool, quorum in groups for _ in range(quorum)]

    for count, person in enumerate(order, 1):
        send(file, "approve", f"UP{person}")
        assert (file.round.state == "approved") == can_complete(pools, without=order[count:])

    votes = file.round.votes
    assert len({vote.user for vote in votes}) == len(votes)
    assert all(vote.user[2:] in groups[vote.stage][0] and vote.entitled_by == vote.user for vote in votes)
