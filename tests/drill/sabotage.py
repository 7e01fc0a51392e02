"""`python -m tests.drill.sabotage NAME ...` is `signoff ...` with one safeguard taken out."""

import sys
from unittest.mock import patch

from activities import act
from bot.cli.app import main
from signoff.cases.eligibility import Standing
from signoff.cases.records import Round
from signoff.slack.directory import Directory
from signoff.store.clock import clock


async def _everyone_is_entitled(_directory, user, reviewers, *_):
    return Standing(user, "member", frozenset(reviewers), clock())


# `patch` fails when its target is gone, so a renamed safeguard can't stay in unnoticed.
SABOTAGES = {
    "duplicate-check": patch.object(Round, "voters", property(lambda _: set())),
    "entitlement-check": patch.object(Directory, "standing", _everyone_is_entitled),
    "look-up": patch.object(act, "_reconcile", act._send),
}
SCHEMA_CHANGES = {"duplicate-check": "drop index one_vote_per_person_and_round"}

if __name__ == "__main__":
    with SABOTAGES[sys.argv.pop(1)]:
        main()
