"""What reached the destination, against what people saw and did."""

from tests.drill.playbooks import quorums
from tests.drill.roster import group_of


def approved_by_entitled_people(dossier):
    story = dossier.story
    for sent in _first_sends(dossier):
        approvals = _approvals(dossier, sent)
        named = set(sent["approvers"].split(","))
        if strangers := named - approvals.keys():
            yield f"{sent['operation']} names {sorted(strangers)}, who had not approved its round"
            continue
        # The point of no return lies between the last approver's click and the request's arrival.
        complete_at = max(approvals[person].sent_at for person in named)
        for group, quorum in quorums(story.playbook, sent["body"]["amount"]).items():
            entitled = [
                person
                for person in named - {story.requester}
                if story.roster.may_count(person, group, complete_at, sent["at"])
            ]
            if len(entitled) < quorum:
                yield f"it ran with {len(entitled)} of {quorum} entitled {group}; {sorted(named)} approved"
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
            if group_of(person) and person in sent["approvers"].split(",") and seen != sent["body"]:
                yield f"{person} saw {seen}, and {sent['body']} ran"


def at_most_once(dossier):
    if len(effects := dossier.bank("effect")) > 1:
        yield f"it took effect {len(effects)} times"
    for first in _first_sends(dossier):
        operation = first["operation"]
        resends = dossier.bank("sent", operation)[1:]
        if resends and dossier.story.playbook == "wire":
            yield f"{operation} was sent again to a destination that doesn't deduplicate"
        for count, resend in enumerate(resends, 1):
            if sum(row["at"] < resend["at"] for row in dossier.bank("not_found", operation)) < count:
                yield f"{operation} was sent again without a look-up"


def reported_truly(dossier):
    for operation in dossier.operations:
        id, effect = operation["id"], operation["effect"]
        if effect == "verified" and not dossier.bank("found", id):
            yield f"{id} is called verified, and the destination never said so"
        vouchers = [deed.user for deed in dossier.deeds if deed.label == "It happened" and id in deed.target]
        if effect == "vouched" and operation["vouched_by"] not in vouchers:
            yield f"{operation['vouched_by']} is said to vouch for {id}, and never did"
        if effect == "vouched" and not any(
            f"<@{operation['vouched_by']}> vouches" in s.text for s in dossier.showing
        ):
            yield f"Slack doesn't say who vouched for {id}"
    if any("and verified" in seen.text for seen in dossier.showing) and not dossier.bank("found"):
        yield "Slack calls it verified, and the destination never said so"
    status, happened = dossier.case["status"], bool(dossier.bank("effect"))
    if dossier.case["closed_at"] and happened != (status == "approved"):
        yield f"it is {status}, and the destination has {'an' if happened else 'no'} effect"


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
