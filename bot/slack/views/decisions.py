"""The modals behind a card's buttons. Each carries the review id that it was opened for."""

from bot.slack.views import card, fields
from bot.slack.views.blocks import (
    Block,
    context,
    mention,
    modal,
    mrkdwn,
    quotes,
    quotes_in_full,
    says,
    text_area,
)
from signoff.cases.casefile import CaseFile
from signoff.cases.records import ReplyTo, Round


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
    return "Ask about", "Send question", [text_area("reason", "Question"), context(mrkdwn(then))]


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
        context(mrkdwn(then)),
    ]
    if not card.fits_on_card(proposal.action):
        blocks += [says("*The action before your edit*"), *quotes_in_full(card.action_text(proposal.action))]
    return "Edit", "Approve my version", blocks


_FORMS = {"approve": _approve, "deny": _deny, "ask": _ask, "edit": _edit}
