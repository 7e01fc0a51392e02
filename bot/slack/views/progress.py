"""The part of a card that says who has decided, who is awaited, and how the round ended."""

from bot.services.effect_words import EFFECTS, words_for
from bot.slack.views.blocks import (
    Block,
    button,
    context,
    escape,
    lines,
    listed,
    mention,
    mrkdwn,
    plain,
    quotes,
    says,
    when,
)
from bot.slack.views.markup import MRKDWN, Markup
from signoff.cases.casefile import CaseFile
from signoff.cases.records import Operation, Round, Seats, Vote

STATES = {
    "questioned": "waits for the requester",
    "approved": "was approved",
    "denied": "was denied",
    "void": "has an outdated card",
    "expired": "expired",
    "cancelled": "was cancelled",
}
VOIDED = {
    "answered": "the requester answered",
    "new_facts": "new information arrived",
    "edited": "a reviewer edited the proposal",
    "evidence_changed": "the evidence was refreshed and differs",
    "policy_changed": "the policy's thresholds changed",
    "stages_changed": "the review's stages changed",
    "access_lost": "an approver lost access before the action ran",
    "digest_changed": "the approval no longer matched the case",
    "conflict": "the destination had changed, so it did not take the action",
    "reopened": "an admin reopened the case after its action failed",
    "retried": "an admin asked for another try",
    "earlier_action_arrived": "an earlier attempt took effect after all, so nothing more was sent",
    "earlier_action_in_doubt": "an earlier attempt may still take effect, so nothing more was sent",
    "restored": "Signoff was restored from a backup, and the case had moved on since",
}
ERASED = "The content of this case has been erased, because its time to be kept is over."


def effect(operation: Operation, markup: Markup = MRKDWN) -> str:
    return words_for(operation).card.format(who=markup.person(operation.vouched_by or ""))


def what_went_out(file: CaseFile) -> str:
    """For a case that ends without its action."""
    operation = file.operation
    if operation and operation.kind == "action" and operation.effect in ("missing", "absent", "failed"):
        return f"Its action had been sent once before. {effect(operation)}"
    return "Nothing was carried out." if operation is None or operation.kind == "action" else ""


def voter(vote: Vote, markup: Markup = MRKDWN) -> str:
    return markup.person(vote.user) + (
        f" (for {markup.person(vote.on_behalf_of)})" if vote.on_behalf_of else ""
    )


def deciders(round: Round, markup: Markup = MRKDWN) -> str:
    votes = round.approvals if round.state == "approved" else round.votes[-1:]
    return listed(voter(vote, markup) for vote in votes)


def reviewer_mention(reviewer: str, id: str) -> str:
    if not id:
        return escape(reviewer)
    return f"<!subteam^{id}>" if reviewer.startswith("@") else mention(id)


def waiting(round: Round, ids: dict[str, str]) -> list[Block]:
    # Only those who are awaited now are mentioned as a group, or a later stage would be called too soon.
    names = {
        reviewer: reviewer_mention(reviewer, id if reviewer in round.awaiting or reviewer[0] != "@" else "")
        for reviewer, id in ids.items()
    }
    return [says(lines(stage_lines(round, names, MRKDWN), 1200)), *reasons(round)]


def stage_lines(round: Round, names: dict[str, str], markup: Markup) -> list[str]:
    entries = []
    for index, seats in enumerate(round.stages):
        approvals = [vote for vote in round.approvals if vote.stage == index]
        if approvals:
            entries.append(f"✅ Approved by {listed(voter(vote, markup) for vote in approvals)}")
        if index == round.stage:
            awaited = _awaited(seats, len(approvals), names)
            entries.append(f"{markup.bold('Waiting for')} {awaited} until {markup.time(round.expires_at)}")
        elif len(approvals) < seats.quorum:
            entries.append(f"Then {_awaited(seats, len(approvals), names)}")
    if round.needs_override and round.override:
        overriders = listed((names[reviewer] for reviewer in round.override[:10]), "or")
        entries.append(f"Only {overriders} can approve against a decline, with a reason.")
    if round.claimed_by:
        entries.append(f"👀 {markup.person(round.claimed_by)} is on it")
    return entries


def outcome(file: CaseFile, round: Round) -> list[Block]:
    last = round.votes[-1] if round.votes else None
    if round.state == "approved" and last:
        headline = f"✅ *Approved* by {deciders(round)} · {when(last.at)}"
        return [says(f"{headline}\n{_carried_out(file, round)}"), *reasons(round)]
    if round.state == "denied" and last:
        headline = f"⛔ *Denied* by {voter(last)} · {when(last.at)}"
        return [says(headline), *reasons(round), *_follow_up(file)]
    if round.state == "questioned" and last:
        headline = f"💬 {voter(last)} *asked for information.*"
        until = f"Waiting for {mention(file.case.requester)} until {when(round.expires_at)}"
        return [says(f"{headline} {until}"), quotes(last.reason, 600)]
    if round.state == "expired":
        return [says(f"⌛ *Expired.* It was not denied. {what_went_out(file)}"), *_follow_up(file)]
    if round.state == "cancelled":
        how = (
            "*Withdrawn* by the requester"
            if round.ended_because == "withdrawn"
            else "*Cancelled* by an admin"
        )
        return [says(f"🚫 {how}. {what_went_out(file)}")]
    return [says(_void(round, last))]


def reasoned(round: Round) -> list[Vote]:
    """The votes whose reasons are for reviewers only."""
    return [vote for vote in round.votes if vote.overrides or vote.kind == "deny"]


def without_reasons(round: Round) -> Round:
    internal = reasoned(round)
    votes = [vote.model_copy(update={"reason": ""}) if vote in internal else vote for vote in round.votes]
    return round.model_copy(update={"votes": votes})


def reasons(round: Round, limit: int = 500) -> list[Block]:
    blocks = []
    for vote in reasoned(round):
        label = "Internal reason" if vote.kind == "deny" else "Overrides the policy's decline"
        # An open card has the button already.
        opening = None if round.state == "open" else button("Evidence", "evidence", round.review_id)
        withheld = says(f"{label}: see Evidence.", opening)
        blocks.append(quotes(f"{label}: {vote.reason}", limit) if vote.reason else withheld)
    return blocks


def _void(round: Round, last: Vote | None) -> str:
    because = VOIDED[round.ended_because or "new_facts"]
    if last and last.kind == "ask":
        because = f"{voter(last)} asked for information, and {because}"
    elif last and last.kind == "edit":
        because = f"{voter(last)} edited the proposal"
    approvers = listed(map(voter, round.approvals))
    dropped = f" The approval by {approvers} no longer counts." if round.approvals else ""
    return f"↩️ *This card is out of date:* {because}.{dropped}"


def _awaited(seats: Seats, approvals: int, names: dict[str, str]) -> str:
    shown = [names[reviewer] for reviewer in seats.awaited[:10]]
    shown += [f"{len(seats.awaited) - 10} others"] if len(seats.awaited) > 10 else []
    who, needed = listed(shown, "or"), seats.quorum - approvals
    return who if seats.quorum == 1 else f"{needed} {'more ' if approvals else ''}of {who}"


def _carried_out(file: CaseFile, round: Round) -> str:
    operation = file.operation
    if not file.case.held:
        if operation and operation.review_id == round.review_id:
            return effect(operation)
        return EFFECTS["none"].card
    if file.today.restored:
        return "⏸️ The database was restored, so it waits until an admin has run `signoff reconcile`."
    if file.today.unconfirmed:
        return "⏸️ It will be carried out when the policy's thresholds can be read again."
    return "⏸️ It will be carried out when an admin resumes this playbook."


def _follow_up(file: CaseFile) -> list[Block]:
    operation = file.operation
    if operation is None or operation.kind == "action":
        return []
    return [context(plain(operation.action.label + ".", 200), mrkdwn(effect(operation)))]
