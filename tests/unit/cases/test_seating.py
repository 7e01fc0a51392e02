"""The seating rules, against trying every order of approvals."""

from itertools import permutations

from hypothesis import given, settings
from hypothesis import strategies as st

from signoff.cases import seating
from signoff.cases.records import Round, Seats
from signoff.cases.seating import Roster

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
            assert seating.strands_a_place(round, roster, 0, [person]) != can_complete(pools[1:], person)
    elif can_complete(pools[stages[0][1] :]):
        assert seating.is_dead_end(round, roster)
