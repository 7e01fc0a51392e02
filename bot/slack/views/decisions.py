"""The modals behind a card's buttons: the forms for a decision, and the evidence in full."""

from bot.slack.views import card, fields, requests
from bot.slack.views.blocks import (
    SECTION_LIMIT,
    Block,
    button,
    clip,
    context,
    divider,
    escape,
    footnote,
    header,
    lines,
    mention,
    modal,
    mrkdwn,
    one_line,
    plain,
    quotes,
    quotes_in_full,
    says,
    text_area,
    when,
)
from signoff.cases.casefile import CaseFile
from signoff.cases.proposals import readable
from signoff.cases.records import Evidence, Note, ReplyTo
from signoff.cases.rounds import Round
from signoff.playbook.invisible import spelled_out

# A view holds 250 kB, and a character can take 12 bytes as JSON.
RESULTS_LIMIT = 12_000
NOTES_LIMIT = 15_000
MAX_NOTES = 5
MAX_FILES = 30


def decision_modal(kind: str, file: CaseFile, round: Round, reply_to: ReplyTo) -> Block:
    title, submit, blocks = _FORMS[kind](file, round)
    return modal(
        f"{title} {file.case.number}",
        [quotes(round.proposal.summary, 300), *blocks],
        "decision",
        submit,
        kind=kind,
        review_id=round.review_id,
        stage=round.stage,
        reply_to=reply_to.model_dump(),
    )


def _approve(file: CaseFile, round: Round) -> tuple[str, str, list[Block]]:
    blocks = [says("*Approve will*"), *quotes_in_full(card.action_text(round.proposal.action))]
    if round.needs_override:
        rules = round.proposal.findings.policy.rules
        blocks += [
            says("*The policy declines this request*"),
            quotes("\n".join(card.rule_line(rule) for rule in rules if rule.result == "decline")),
            text_area("reason", "Reason for the override", "Reviewers and auditors see this."),
        ]
    return "Approve", "Approve", blocks


def _deny(file: CaseFile, round: Round) -> tuple[str, str, list[Block]]:
    blocks = [
        text_area("reason", "Internal reason", "Reviewers and auditors see this. The requester doesn't."),
        text_area("message", "Message to the requester", "Sent to them with the outcome.", optional=True),
    ]
    return "Deny", "Deny", blocks


def _ask(file: CaseFile, round: Round) -> tuple[str, str, list[Block]]:
    then = f"{mention(file.case.requester)} gets your question. Their answer opens a new round."
    return "Ask about", "Send question", [text_area("reason", "Question"), footnote(then)]


def _edit(file: CaseFile, round: Round) -> tuple[str, str, list[Block]]:
    spec, proposal = file.spec, round.proposal
    form = {name: field for name, field in spec.form.items() if field.editable}
    draft = {name: field for name, field in spec.draft.items() if field.editable}
    then = (
        "The rules are applied to your version, and earlier approvals lapse. "
        "It counts as your approval, unless a rule comes out worse."
    )
    blocks = [
        *fields.inputs("request", form, proposal.findings.facts["request"]),
        *fields.inputs("draft", draft, proposal.draft),
        footnote(then),
    ]
    if not card.fits_on_card(proposal.action):
        blocks += [says("*The action before your edit*"), *quotes_in_full(card.action_text(proposal.action))]
    return "Edit", "Approve my version", blocks


_FORMS = {"approve": _approve, "deny": _deny, "ask": _ask, "edit": _edit}


def evidence_modal(file: CaseFile, round: Round, evidence: list[Evidence], notes: list[Note]) -> Block:
    if file.case.erased_at:
        return modal(f"Evidence: {file.case.number}", [says(card.ERASED)])
    proposal = round.proposal
    findings = proposal.findings
    blocks = [header("Request"), quotes(requests.request_text(file.spec, findings.facts["request"]))]
    earlier, latest = notes[:-MAX_NOTES], notes[-MAX_NOTES:]
    longest_note = _longest([spelled_out(note.text) for note in latest], NOTES_LIMIT)
    for note in latest:
        blocks += _note(note, longest_note)
    if earlier:
        blocks.append(context(plain(f"{len(earlier)} earlier additions are in the case's audit.")))
    blocks += [
        quotes(f"📎 {attached.name}", 200, button("Open", "open_file", f"{round.review_id} {attached.id}"))
        for attached in [attached for note in notes for attached in note.files][-MAX_FILES:]
    ]
    results = [spelled_out(_result_text(item)) for item in evidence]
    longest_result = _longest(results, RESULTS_LIMIT)
    for item, text in zip(evidence, results, strict=True):
        blocks += [divider(), *_heading(item), *_up_to(longest_result, text)]
    if rules := [f"{card.rule_line(rule, 300)} · from {rule.source}" for rule in findings.policy.rules]:
        blocks += [divider(), header(findings.policy_name)]
        blocks += quotes_in_full(lines(rules, 2 * SECTION_LIMIT))
    if proposal.changes:
        changes = lines((card.change_line(change, 1000) for change in proposal.changes), SECTION_LIMIT)
        blocks += [divider(), header("Since the last round"), quotes(changes)]
    if recommendation := proposal.recommendation:
        reasons = (f"• {one_line(r.text, 1000)} [{', '.join(r.evidence)}]" for r in recommendation.reasons)
        blocks += [
            divider(),
            header(f"{card.adviser(recommendation)}'s reasons"),
            quotes(lines(reasons, SECTION_LIMIT)),
        ]
    if given := card.reasons(round, SECTION_LIMIT):
        blocks += [divider(), header("Reviewers' reasons"), *given]
    return modal(f"Evidence: {file.case.number}", blocks)


def _longest(texts: list[str], total: int) -> int:
    """Where to cut texts that share a total. Short ones leave their room to the long."""
    lengths = sorted(map(len, texts), reverse=True)
    while len(lengths) > 1 and lengths[-1] * len(lengths) <= total:
        total -= lengths.pop()
    return total // max(len(lengths), 1)


def _up_to(limit: int, text: str) -> list[Block]:
    cut = [context(plain(f"Only the first {limit:,} of {len(text):,} characters fit here."))]
    return [*quotes_in_full(clip(text, limit)), *(cut if len(text) > limit else [])]


def _note(note: Note, limit: int) -> list[Block]:
    if not note.text:
        return []
    asked = [quotes(f"Asked: {note.question}", 500)] if note.question else []
    return [says(f"*Added by* {mention(note.author)}"), *asked, *_up_to(limit, spelled_out(note.text))]


def _heading(item: Evidence) -> list[Block]:
    source = plain(f"{item.source} · {item.tool_call_id}", 300)
    return [
        says(f"*{escape(item.label)}*"),
        context(source, mrkdwn(f"read {when(item.fetched_at, '{ago}')}")),
    ]


def _result_text(item: Evidence) -> str:
    if item.error is not None:
        return f"❓ Missing: {item.error}"
    if isinstance(item.result, dict) and item.result:
        return "\n".join(
            f"{key.replace('_', ' ').capitalize()}: "
            + "\n    ".join(spelled_out(readable(value)).splitlines())
            for key, value in item.result.items()
        )
    return readable(item.result)
