"""What Signoff says became of an action, against the destination's own record."""

from tests.drill.playbooks import ACTIONS, SETTLES_WITHIN, deduplicates

WITHOUT_EFFECT = ("refused", "conflict", "failed", "absent")
DONE = ("verified at the destination", "vouches that it happened")
NOT_DONE = ("not carried out", "did not happen", "its action failed", "did not take the action")
# The end of what the requester is told of an approved case.
TOLD = {"verified": "and verified", "vouched": "vouches that it happened", "unverified": "It is unverified"}
FINAL_REPLIES = {403: "refused", 409: "conflict", 422: "refused"}
# Signoff's clock is an estimate of the database's.
SKEW_SECONDS = 0.5


def recorded_truly(dossier):
    """Judges each effect that was ever logged, and not only the last."""
    look_up = ACTIONS[dossier.story.playbook]["look_up"]
    for id, effect, at in dossier.claims():
        done = dossier.bank("effect", id)
        if effect in ("verified", "vouched") and not any(row["at"] <= at + SKEW_SECONDS for row in done):
            yield f"{id} was called {effect}, and had taken no effect"
        # The destination doesn't see a query of its tables.
        elif effect == "verified" and "sql" not in look_up and not dossier.bank("found", id):
            yield f"{id} was called verified, and the destination never said so"
        if effect in WITHOUT_EFFECT and done:
            yield f"{id} was called {effect}, and took effect"
        if effect == "unverified" and not any(row["body"] < 300 for row in dossier.bank("answered", id)):
            yield f"{id} was called accepted, and the destination never accepted it"
        if effect == "unsent" and any(row["at"] < at - SKEW_SECONDS for row in dossier.bank("sent", id)):
            yield f"{id} was called unsent, and the destination had it"


def shown_truly(dossier):
    """A card speaks of its round's operation. Other messages name none."""
    done = {row["operation"] for row in dossier.bank("effect")}
    all_done = all(operation["id"] in done for operation in dossier.operations)
    for seen in dossier.ever_shown():
        own = f"{dossier.case['id']}-{seen.round}" in done if seen.is_card else None
        # A card's later lines can tell of the round before.
        text = seen.text.partition("*What changed:*")[0]
        if any(phrase in text for phrase in DONE) and not (own if seen.is_card else done):
            yield f"{seen.where} says that it was done, and it wasn't"
        if any(phrase in text for phrase in NOT_DONE) and (own if seen.is_card else done and all_done):
            yield f"{seen.where} says that it was not done, and it was"
        if "Nothing was carried out" in text and done:
            yield f"{seen.where} says that nothing was carried out, and something was"


def concluded_truly(dossier):
    status, happened = dossier.case["status"], bool(dossier.bank("effect"))
    last = next((one for one in dossier.operations if one["id"] == dossier.case["operation_id"]), None)
    effect = last and last["effect"]
    # An unverified action is one of which Signoff says that it doesn't know.
    if dossier.case["closed_at"] and effect != "unverified" and happened != (status == "approved"):
        yield f"it is {status}, and the destination has {'an' if happened else 'no'} effect"
    if status != "approved":
        return
    told = dossier.private_texts(dossier.story.requester)
    if effect not in TOLD or not any(TOLD[effect] in text for text in told):
        yield f"it is approved and {effect}, and its requester wasn't told that"
    if effect == "vouched":
        voucher = last["vouched_by"]
        if not any(
            (deed.user, deed.label) == (voucher, "It happened") and last["id"] in deed.target
            for deed in dossier.deeds
        ):
            yield f"{voucher} is said to vouch for {last['id']}, and never did"
        if not any(f"<@{voucher}> vouches" in text for text in told):
            yield f"Slack doesn't say who vouched for {last['id']}"


def replies_are_heeded(dossier):
    """An admin is asked only what the destination's reply leaves open."""
    name = dossier.story.playbook
    for operation in dossier.operations:
        id = operation["id"]
        claims = [(effect, at) for one, effect, at in dossier.claims() if one == id]
        effects, sends = [effect for effect, _ in claims], dossier.bank("sent", id)
        answer = next(iter(dossier.bank("answered", id)), None)
        last_try = max(at for effect, at in claims if effect == "attempted")
        # A reply is lost with the process that got it, and so is the knowledge that nothing was sent.
        if dossier.story.stage.disturbed(last_try) or "http" not in ACTIONS[name]["run"]:
            continue
        if not sends and {"pending", "unknown"} & set(effects):
            yield f"{id} never reached the destination, and was called sent"
        if not answer or (sends[1:] and sends[1]["at"] < answer["at"]):
            continue
        status = answer["body"]
        if status in FINAL_REPLIES and effects[-1] != FINAL_REPLIES[status]:
            yield f"{id} was answered {status}, and is called {effects[-1]}"
        if status == 503 and deduplicates(name) and not sends[1:]:
            yield f"{id} was answered 503, and never sent again"
        patience = answer["at"] + SETTLES_WITHIN - SKEW_SECONDS
        if status == 202 and any(effect == "unknown" and at < patience for effect, at in claims):
            yield f"{id} was pending, and an admin was asked before its time was up"
        told = dossier.private_texts(dossier.story.requester)
        if status == 202 and "unknown" in effects and not any("I'll tell you when" in text for text in told):
            yield f"{id} was pending, and its requester wasn't told"
