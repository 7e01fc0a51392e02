"""Promise 9, from the destination's record of each account. Several cases can grant one."""

import math
import time
from collections import defaultdict

from tests.drill.kinds import NOT_ENDED
from tests.drill.playbooks import STUCK_AFTER
from tests.drill.roster import ADMIN

# A clock can start at the point of no return, which is a little before the request arrives.
EARLY_SECONDS = 2
# An outage can hold up the word to admins too.
LATE_SECONDS = STUCK_AFTER + 25


def violations(dossiers):
    by_account = defaultdict(list)
    for dossier in dossiers:
        if dossier.story.playbook == "access":
            by_account[dossier.story.account].append(dossier)
    return [
        f"promise 9: {cases[0].story.number}: {problem}"
        for cases in by_account.values()
        for problem in _problems(cases)
    ]


def fates(dossier):
    """What a case's grant went through, for the report."""
    story = dossier.story
    # Nothing is sent for access that is there, so an approved case may have had no effect.
    if story.playbook == "access" and (dossier.bank("effect") or story.outcome() == "approved"):
        happened = {
            "granted": dossier.bank("effect"),
            "removed": dossier.bank("removed"),
            "had it before": story.plan == "had it before",
            "more time": story.is_extension,
            "ended early": any(deed.kind == "end" for deed in dossier.deeds),
            "undo sent again": dossier.bank("undo")[1:],
            "admins told": story.shows(NOT_ENDED),
        }
        yield from (name for name, so in happened.items() if so)


def _problems(cases):
    story = cases[0].story
    removals = sorted(row["at"] for case in cases for row in case.bank("removed"))
    if story.plan == "had it before":
        if any(case.bank("undo") for case in cases):
            yield "an undo was sent for access that was there before"
        return
    if story.account in story.bank.books.access:
        yield "its access was never taken away"
    for case in cases:
        for effect in case.bank("effect"):
            gone_at = next((at for at in removals if at > effect["at"]), time.time())
            earliest = case.bank("sent", effect["operation"])[0]["at"] + case.story.seconds
            ends = [deed.sent_at for one in cases for deed in one.deeds if deed.kind == "end"]
            if gone_at in removals and gone_at < min([earliest - EARLY_SECONDS, *ends]):
                yield f"the access of {case.story.number} was taken {earliest - gone_at:.0f} seconds early"
            due = max(effect["at"], _latest_end(cases, gone_at))
            if gone_at > due + LATE_SECONDS and not _admin_was_told(cases, gone_at):
                yield f"its access stayed {gone_at - due:.0f} seconds too long, and no admin was told"


def _latest_end(cases, before):
    """A clock starts no later than Signoff's last word on the action."""
    ends = (at + case.story.seconds for case in cases for *_, at in case.claims() if at < before)
    return max(ends, default=-math.inf)


def _admin_was_told(cases, end):
    return any(
        NOT_ENDED in seen.text and case.story.slack.only_reader(seen.post) == ADMIN
        for case in cases
        for seen in case.ever_shown()
        if float(seen.post.ts) < end
    )
