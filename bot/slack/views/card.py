"""The review card. The limits here keep the longest card under Slack's cap of about 11,000 characters."""

from collections.abc import Sequence

from bot.services.effect_words import EFFECTS, words_for
from bot.slack.views import grants, requests
from bot.slack.views.blocks import (
    Block,
    actions,
    button,
    confirmed,
    context,
    divider,
    each_of,
    escape,
    footnote,
    header,
    lines,
    listed,
    mention,
    mrkdwn,
    one_line,
    plain,
    quotes,
    says,
    when,
)
from bot.slack.views.deciders import deciders, reviewer_mention, stage_lines, voter
from bot.slack.views.markup import MRKDWN, Markup
from signoff.cases import eligibility, supplied
from signoff.cases.casefile import CaseFile
from signoff.cases.operations import Operation
from signoff.cases.records import UNKNOWN_SENDER, Case, Change, Note, Proposal, Recommendation
from signoff.cases.rounds import Round, Vote
from signoff.playbook import forms
from signoff.playbook.durations import show_seconds
from signoff.playbook.invisible import spelled_out
from signoff.playbook.plans import PlannedAction
from signoff.playbook.policy import RuleResult

ACTION_LIMIT = 2000
MARKS = {"approve": "✅", "refer": "⚠️", "decline": "⛔"}
VERDICTS = {"approve": "approve", "deny": "deny", "request_info": "ask for information"}
_AGREES = {"approve": ("approve",), "refer": ("deny", "request_info"), "decline": ("deny",)}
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
NOT_AUTOMATIC = {
    "rule": "a rule is not met",
    "unknown": "something that it rests on is missing or out of date",
    "unknown_sender": "nobody can tell who asked",
    "for_people": "this request, or one like it, was questioned, edited, denied, ended or tried before",
    "repeat": "the same request is on file already",
    "budget": "the requester has used up their budget of automatic approvals ({})",
}
ERASED = "The content of this case has been erased, because its time to be kept is over."


def card(file: CaseFile, round: Round, ids: dict[str, str], twins: Sequence[Case] = ()) -> list[Block]:
    """`ids` has the Slack id of each of the round's reviewers. `twins` are other cases of this request."""
    case, proposal = file.case, round.proposal
    about = [escape(file.spec.title), f"requested by {mention(case.requester)}"]
    person = forms.beneficiary(file.spec, proposal.findings.facts["request"])
    about += [f"for {mention(person)}"] if person and person != case.requester else []
    about += [f"round {round.number}"] if round.number > 1 else []
    about += [f"filed before as {case.previous}"] if case.previous else []
    top = [header(f"{case.number} · {proposal.summary}"), footnote(" · ".join(about))]
    if case.erased_at:
        return [*top, *outcome(file, round), says(ERASED)]
    if round.state == "void":
        return [*top, *outcome(file, round)]
    body = [*_news(proposal), *_recommendation(proposal), *_rules(proposal), divider(), *_action(round)]
    if round.state != "open":
        return [*top, *outcome(file, round), *body, _provenance(proposal)]
    return [
        *top,
        *_unknown_sender(case),
        *_twins(twins, case),
        *_not_automatic(file, proposal),
        *body,
        *waiting(round, ids),
        buttons(file, round),
        _provenance(proposal),
    ]


def brief(file: CaseFile, round: Round, ids: dict[str, str]) -> tuple[str, list[Block]]:
    """For a place where not everyone may read the case."""
    number, is_open = file.case.number, round.state == "open"
    groups = (round.stages[group].awaited[:10] for group in round.lacking)
    awaited = each_of(
        listed((reviewer_mention(one, ids.get(one, "")) for one in group), "or") for group in groups
    )
    blocks = [
        header(f"{number} · {file.spec.title}"),
        says(f"*Waiting for* {awaited}" if is_open else "This card no longer waits for a reviewer."),
        actions(button("Review", "open_case", round.review_id, "primary" if is_open else None)),
        context(plain("The details open only for those who review this case.")),
    ]
    return f"{number} needs a review" if is_open else number, blocks


def notification(file: CaseFile, round: Round) -> str:
    state = "needs a review" if round.state == "open" else STATES[round.state]
    return f"{file.case.number} {state}: {one_line(round.proposal.summary, 200)}"


def rule_line(rule: RuleResult, limit: int = 100) -> str:
    value, threshold = one_line(rule.shown_value, limit), one_line(rule.shown_limit, limit)
    needs = "needs " if rule.result != "approve" and threshold.startswith(("at least", "at most")) else ""
    unchecked = " · on the caller's word" if "supplied" in rule.source.split(", ") else ""
    return f"{MARKS[rule.result]} {one_line(rule.name, 100)}: {value} ({needs}{threshold}){unchecked}"


def change_line(change: Change, limit: int = 100) -> str:
    return f"• {one_line(change.label, 100)}: {one_line(change.old, limit)} → {one_line(change.new, limit)}"


def note_lines(note: Note, limit: int) -> list[str]:
    entries = [f"Asked: {one_line(note.question, limit // 2)}"] if note.question else []
    entries += [f"{'Answer' if note.question else 'Note'}: {one_line(note.text, limit)}"] if note.text else []
    return [*entries, *(f"📎 {one_line(file.name, 80)} (open it under Evidence)" for file in note.files)]


def action_text(action: PlannedAction) -> str:
    shown = (f"{name.replace('_', ' ').capitalize()}: {value}" for name, value in action.shown.items())
    shown = (spelled_out(argument) for argument in shown)
    # A value's own lines are indented, so that none can pass for another argument.
    arguments = ("• " + "\n    ".join(argument.splitlines()) for argument in shown)
    undo = action.undo
    then = (
        [f"↩️ After {show_seconds(undo.seconds)}: {one_line(undo.label, 300)}"]
        if undo and undo.seconds
        else []
    )
    return "\n".join([one_line(action.label, 300), *arguments, *then])


def adviser(recommendation: Recommendation) -> str:
    return "The caller's agent" if recommendation.supplied_by else "Claude"


def fits_on_card(action: PlannedAction) -> bool:
    return len(action_text(action)) <= ACTION_LIMIT


def _unknown_sender(case: Case) -> list[Block]:
    if not case.has_unknown_sender:
        return []
    name = one_line(case.requester.removeprefix(UNKNOWN_SENDER), 100)
    why = (
        f"The webhook names “{name}”, who is mapped to nobody in Slack"
        if name
        else "The webhook names nobody"
    )
    return [quotes(f"⚠️ Signoff couldn't tell who asked. {why}. If it was you, leave it to someone else.")]


def _not_automatic(file: CaseFile, proposal: Proposal) -> list[Block]:
    obstacle, rule = proposal.findings.not_automatic, file.spec.review.auto_approve
    if obstacle is None or rule is None:
        return []
    budget = f"{rule.at_most} in {show_seconds(rule.per.total_seconds())}" if rule.per else ""
    return [
        says(f"🙋 Policy didn't approve this by itself, because {NOT_AUTOMATIC[obstacle].format(budget)}.")
    ]


def _condition(file: CaseFile) -> list[Block]:
    rule = file.spec.review.auto_approve
    return [context(plain(f"Its condition: {one_line(rule.when, 300)}"))] if rule else []


def _twins(twins: Sequence[Case], case: Case) -> list[Block]:
    entries = (f"⚠️ {requests.filed_before(twin, case.request)}" for twin in twins)
    return [says(lines(entries, 500))] if twins else []


def _news(proposal: Proposal) -> list[Block]:
    if proposal.follows is None:
        return []
    authors = dict.fromkeys(mention(note.author) for note in proposal.notes[-5:])
    by = f" ({', '.join(authors)})" if authors else ""
    blocks = [says(f"*What changed:* {VOIDED[proposal.follows]}{by}")]
    notes = [line for note in proposal.notes for line in note_lines(note, 400)]
    changes = [change_line(change) for change in proposal.changes]
    return [*blocks, *(quotes(lines(entries, 800)) for entries in (notes, changes) if entries), divider()]


def _recommendation(proposal: Proposal) -> list[Block]:
    recommendation, policy = proposal.recommendation, proposal.findings.policy
    failed = sum(rule.result != "approve" for rule in policy.rules)
    count = f"{failed} of {len(policy.rules)} rules not met" if failed else "every rule is met"
    count = count if policy.rules else "there are no rules"
    if recommendation is None:
        why = f", because {escape(proposal.rules_only_because)}" if proposal.rules_only_because else ""
        return [says(f"*Recommendation: {policy.result}* · {count} (rules only{why})")]
    reasons = (
        f"• {one_line(reason.text, 280)} [{one_line(', '.join(map(_cited, reason.evidence)), 60)}]"
        for reason in recommendation.reasons
    )
    who = adviser(recommendation)
    agree = recommendation.verdict in _AGREES[policy.result]
    disagree = "" if agree else f"❗ *{who} and the policy disagree.* "
    return [
        says(f"*{who} recommends: {VERDICTS[recommendation.verdict]}*"),
        quotes(lines(reasons, 1300)),
        says(f"{disagree}*Policy: {policy.result}* · {count}"),
    ]


def _cited(evidence_id: str) -> str:
    return evidence_id.partition("-")[0].replace("_", " ")


def _rules(proposal: Proposal) -> list[Block]:
    findings = proposal.findings
    failed = [rule_line(rule) for rule in findings.policy.rules if rule.result != "approve"]
    passed = [rule_line(rule) for rule in findings.policy.rules if rule.result == "approve"]
    missing = [f"❓ {label} is missing: {one_line(why, 200)}" for label, why in findings.missing.items()]
    blocks = [quotes(lines(entries, limit)) for entries, limit in ((missing, 500), (failed, 1200)) if entries]
    blocks += [context(plain(lines(passed, 900)))] if passed else []
    if names := findings.facts.get("supplied"):
        blocks.append(context(plain(f"Evidence {supplied.SOURCE}: {', '.join(names)}", 300)))
    return blocks


def _action(round: Round) -> list[Block]:
    action = round.proposal.action
    heading = {"open": "Approve will", "approved": "What was approved"}.get(round.state, "What was proposed")
    if fits_on_card(action):
        blocks = [says(f"*{heading}*"), quotes(action_text(action))]
    else:
        rest = "The details are too long for a card. You see them in full before you approve."
        blocks = [says(f"*{heading}*"), quotes(one_line(action.label, 300)), context(plain(rest))]
    blocks += grants.already(round.proposal.findings) if round.state == "open" else []
    if round.state == "open" and not eligibility.can_be_approved(round):
        blocks.append(says(f"⛔ *This can't be approved:* {escape(obstacle(round))}."))
    return blocks


def obstacle(round: Round) -> str:
    if unknown := round.proposal.action.unknown:
        return f"nothing is known for {one_line(', '.join(unknown), 200)}"
    if round.declined and not round.override:
        return "the policy declines it, and the playbook allows no override"
    return "the action is too long to be shown in full"


def buttons(file: CaseFile, round: Round) -> Block:
    spec, id, proposal = file.spec, round.review_id, round.proposal
    elements = [button("Deny", "deny", id, "danger")]
    elements += [] if file.case.has_unknown_sender else [button("Request info", "ask", id)]
    if eligibility.can_be_approved(round):
        needs_form = round.needs_override or not fits_on_card(proposal.action)
        style = None if round.needs_override else "primary"
        approve = button("Approve", "approve_form" if needs_form else "approve", id, style)
        if spec.review.confirm and not needs_form:
            approve = confirmed(approve, f"Approve {file.case.number}?", proposal.action.label, "Approve")
        elements.insert(0, approve)
    if any(field.editable for field in (*spec.form.values(), *spec.draft.values())):
        elements.append(button("Edit", "edit", id))
    return actions(*elements, button("Evidence", "evidence", id)) | {"block_id": f"stage {round.stage}"}


def _provenance(proposal: Proposal) -> Block:
    parts = [one_line(proposal.findings.policy_name, 200)]
    if recommendation := proposal.recommendation:
        parts.append(one_line(recommendation.author, 160))
    return context(plain(" · ".join(parts)))


def effect(operation: Operation, markup: Markup = MRKDWN) -> str:
    return words_for(operation).card.format(who=markup.person(operation.vouched_by or ""))


def what_went_out(file: CaseFile) -> str:
    """For a case that ends without its action."""
    operation = file.operation
    if operation and operation.kind == "action" and operation.effect in ("missing", "absent", "failed"):
        return f"Its action had been sent once before. {effect(operation)}"
    return "Nothing was carried out." if operation is None or operation.kind == "action" else ""


def waiting(round: Round, ids: dict[str, str]) -> list[Block]:
    # Only those who are awaited now are mentioned as a group, or a later stage would be called too soon.
    names = {
        reviewer: reviewer_mention(reviewer, id if reviewer in round.awaiting or reviewer[0] != "@" else "")
        for reviewer, id in ids.items()
    }
    return [says(lines(stage_lines(round, names, MRKDWN), 1200)), *reasons(round)]


def outcome(file: CaseFile, round: Round) -> list[Block]:
    last = round.votes[-1] if round.votes else None
    if round.state == "approved" and last:
        headline = f"✅ *Approved* by {deciders(round)} · {when(last.at)}"
        why = _condition(file) if round.by_policy else reasons(round)
        return [says(f"{headline}\n{_carried_out(file, round)}"), *grants.standing(file), *why]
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
        withdrawn = round.ended_because == "withdrawn"
        how = "*Withdrawn* by the requester" if withdrawn else "*Cancelled* by an admin"
        return [says(f"🚫 {how}. {what_went_out(file)}"), *_follow_up(file)]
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
