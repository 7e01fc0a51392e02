"""What reached the destination, against what people saw and did."""

from itertools import permutations

from tests.drill.playbooks import deduplicates, quorums
from tests.drill.roster import POLICY


def approved_by_entitled_people(dossier):
    story = dossier.story
    for sent in _first_sends(dossier):
        approvals = _approvals(dossier, sent)
        named = _named(dossier, sent)
        by_policy = named == {POLICY}
        if not by_policy and (strangers := named - approvals.keys()):
            yield f"{sent['operation']} names {sorted(strangers)}, who had not approved its round"
            continue
        # The point of no return lies between the last approver's click and the request's arrival.
        complete_at = story.began_at if by_policy else max(approvals[person].sent_at for person in named)
        office, name = story.stage.office, story.playbook
        settings = office.paused[name], office.fee[name], office.release
        moments = [complete_at, *(at for one in settings for at in one.moments(complete_at, sent["at"]))]
        if all(lacks := [_lacks(dossier, sent, named, complete_at, moment) for moment in moments]):
            yield f"it ran {', or '.join(dict.fromkeys(lacks))}"
        shown_at = min((float(card.post.ts) for card in dossier.cards(_round(sent))), default=complete_at)
        for deed in dossier.deeds:
            in_between = shown_at < deed.sent_at and deed.acked_at < complete_at
            if deed.kind in ("facts", "withdraw") and in_between and dossier.was_promised(deed):
                yield f"round {_round(sent)} ran after a {deed.kind} command had ended it"
        approved = [row["number"] for row in dossier.rounds if row["state"] == "approved"]
        if dossier.bank("effect", sent["operation"]) and _round(sent) not in approved:
            yield f"round {_round(sent)} took effect, and Postgres doesn't have it as approved"


def ran_as_seen(dossier):
    for sent in dossier.bank("sent"):
        for person, deed in _approvals(dossier, sent).items():
            seen = deed.seen.arguments | ({"amount": float(deed.typed)} if deed.kind == "edit" else {})
            if person in _named(dossier, sent) and seen != sent["body"]:
                yield f"{person} saw {seen}, and {sent['body']} ran"


def at_most_once(dossier):
    if len(effects := dossier.bank("effect")) > 1:
        yield f"it took effect {len(effects)} times"
    for first in _first_sends(dossier):
        operation = first["operation"]
        resends = dossier.bank("sent", operation)[1:]
        if resends and not deduplicates(dossier.story.playbook):
            yield f"{operation} was sent again to a destination that doesn't deduplicate"
        for count, resend in enumerate(resends, 1):
            if sum(row["at"] < resend["at"] for row in dossier.bank("not_found", operation)) < count:
                yield f"{operation} was sent again without a look-up"


def _lacks(dossier, sent, named, complete_at, moment):
    """What would have been wrong with passing the point of no return at this moment."""
    office, name = dossier.story.stage.office, dossier.story.playbook
    if office.paused[name].possible(moment) == {True}:
        return "while its playbook was paused"
    if sent["body"]["fee"] not in office.fee[name].possible(moment):
        return f"with the fee {sent['body']['fee']}, of a policy that had been replaced"
    if named == {POLICY}:
        return None  # Its grounds have a check of their own.
    needed = [quorums(name, release, sent["body"]["amount"]) for release in office.release.possible(moment)]
    if not any(_can_fill(dossier, named, one, complete_at, sent["at"]) for one in needed):
        return f"without a different entitled person for each of {needed}; {sorted(named)} approved"
    return None


def _can_fill(dossier, people, quorum, *period):
    places = [group for group, count in quorum.items() for _ in range(count)]
    return any(
        all(dossier.may_count(person, group, *period) for person, group in zip(seated, places, strict=True))
        for seated in permutations(people, len(places))
    )


def _named(dossier, sent):
    """A Python action isn't told who approved it."""
    if sent["approvers"] is not None:
        return set(sent["approvers"].split(","))
    return {who for one in dossier.operations if one["id"] == sent["operation"] for who in one["approvers"]}


def _round(sent):
    return int(sent["operation"].rpartition("-")[2])


def _first_sends(dossier):
    return {row["operation"]: row for row in reversed(dossier.bank("sent"))}.values()


def _approvals(dossier, sent):
    """Each person's first approval of the round. An edit approves the round that it leads to."""
    step = {"approve": 0, "edit": 1}
    deeds = [
        deed
        for deed in dossier.deeds
        if deed.kind in step
        and deed.seen.round + step[deed.kind] == _round(sent)
        and deed.sent_at < sent["at"]
    ]
    # A person's edit may have been refused, so their click on the round itself comes first.
    return {deed.user: deed for deed in sorted(deeds, key=lambda d: (step[d.kind], d.sent_at), reverse=True)}
