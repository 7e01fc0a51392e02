"""What policy approved, against the limits that the drill wrote into the playbook."""

from collections import defaultdict

from tests.drill.playbooks import AT_MOST, LOW_BALANCE, PER, SMALL
from tests.drill.roster import POLICY


def decisions(dossier):
    """The sends that name policy as their approver."""
    return [sent for sent in dossier.bank("sent") if sent["approvers"] == POLICY]


def only_where_it_may(dossier):
    for sent in decisions(dossier):
        body = sent["body"]
        if dossier.story.playbook != "expense":
            yield "policy approved it, and its playbook has no auto_approve"
        if body["amount"] > SMALL or body["amount"] != dossier.story.amount:
            yield f"policy approved {body['amount']}, of {dossier.story.amount} asked for"
        if body["balance"] < LOW_BALANCE:
            yield f"policy approved it with a balance of {body['balance']}, which breaks a rule"
        for command in dossier.commands:
            taken = command["kind"] in ("ask", "edit", "deny") and command["outcome"] == "accepted"
            if taken and dossier.judged_at(command) < sent["at"]:
                yield f"policy approved it after {command['actor']}'s {command['kind']}"


def over_the_budget(dossiers):
    """A case used the budget between its filing and its send."""
    uses = defaultdict(list)
    for dossier in dossiers:
        if sends := decisions(dossier):
            uses[dossier.story.requester].append((dossier.story, sends[0]["at"]))
    for requester, own in uses.items():
        for first, _ in own:
            within = [
                one.number for one, at in own if first.began_at <= one.began_at <= at < first.began_at + PER
            ]
            if len(within) > AT_MOST:
                yield f"promise 1 by policy: {requester} got {within} within {PER} seconds"


def was_small_and_left_to_people(dossier):
    story = dossier.story
    return story.playbook == "expense" and story.amount <= SMALL and bool(dossier.cards(1))
