from datetime import timedelta

import pytest

from signoff import backoff


@pytest.mark.parametrize(
    ("schedule", "seconds_after"),
    [
        (backoff.DESTINATION, {-1: 1 / 1.5, 0: 1, 1: 1.5, 2: 2.25, 18: 1477.89188, 19: 1800, 10**6: 1800}),
        (backoff.CALL, {0: 1, 1: 2, 2: 4, 7: 128, 12: 4096}),
        (backoff.SLACK_MESSAGE, {0: 2, 1: 4, 4: 32, 5: 60, 10**6: 60}),
        (backoff.WEBHOOK, {0: 15, 1: 30, 7: 1920, 8: 3600, 10**6: 3600}),
        (backoff.COMMAND, {0: 2, 1: 4, 2: 6, 13: 28, 14: 30, 10**6: 30}),
    ],
    ids=["destination", "call", "slack message", "webhook", "command"],
)
def test_waits_grow_up_to_the_longest(schedule, seconds_after):
    assert {n: schedule.wait(n).total_seconds() for n in seconds_after} == pytest.approx(seconds_after)


def test_the_list_for_a_query_runs_from_the_first_wait_to_the_longest():
    first, second, *_, last = backoff.WEBHOOK.waits()
    assert (first, second, last) == (timedelta(seconds=15), timedelta(seconds=30), timedelta(hours=1))
