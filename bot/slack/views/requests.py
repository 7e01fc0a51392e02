"""What requesters see: their own input, the stage, and the messages meant for them."""

from collections.abc import Iterable

from activities.playbook import forms
from activities.playbook.load import Playbook
from activities.playbook.schema import Spec
from activities.review.casefile import CaseFile
from activities.review.destination import destination_says
from activities.review.records import FINAL_STATUSES, Case, Operation, Round, Values
from activities.review.screen import Screen
from bot.slack.views import fields, progress
from bot.slack.views.blocks import (
    Block,
    actions,
    button,
    confirmed,
    context,
    escape,
    lines,
    mention,
    modal,
    mrkdwn,
    one_line,
    quotes,
    says,
    text_area,
    when,
)

STATUSES = {
    "gathering": "being prepared for review",
    "awaiting_review": "in review",
    "awaiting_info": "waiting for the requester's answer",
    "acting": "approved and being carried out",
    "approved": "approved",
    "denied": "denied",
    "expired": "expired",
    "cancelled": "cancelled",
    "failed": "approved, but its action failed",
}


def request_text(spec: Spec, request: Values) -> str:
    request = Screen(spec, "slack", {"request": request}).request(request)
    shown = (
        f"{field.label}: {one_line(forms.show(field, request[name]), 1000)}"
        for name, field in spec.form.items()
        if request.get(name) is not None
    )
    return lines(shown, 2500)


def chooser(playbooks: Iterable[Playbook]) -> Block:
    rows = [
        says(f"*{escape(playbook.spec.title)}*", button("Start", "choose_playbook", playbook.name))
        for playbook in playbooks
    ]
    return modal("New request", rows or [says("There is no kind of request that you may file.")])


def form(playbook: Playbook, values: Values) -> Block:
    blocks = [says(f"*{escape(playbook.spec.title)}*"), *fields.inputs("request", playbook.spec.form, values)]
    return modal("New request", blocks, "new_request", "Submit", playbook=playbook.name)


def filed(case: Case, *, created: bool) -> Block:
    if created:
        return modal("Request filed", [says(f"Your request is *{case.number}*. I'll keep you posted by DM.")])
    text = f"The same request is already on file as *{case.number}*, so nothing new was filed."
    return modal("Already filed", [says(text)])


def receipt(file: CaseFile) -> list[Block]:
    case = file.case
    again = f", following {case.previous}" if case.previous else ""
    blocks = [
        says(f"*{case.number}* · {escape(file.spec.title)}{again}"),
        quotes(request_text(file.spec, case.request)),
    ]
    if case.status in (*FINAL_STATUSES, "failed"):
        return [*blocks, context(mrkdwn(f"This request is {STATUSES[case.status]}."))]
    promise = context(mrkdwn("I have your request, and will tell you here what is decided."))
    return [*blocks, promise, requester_buttons(case)]


def requester_buttons(case: Case) -> Block:
    withdraw = button("Withdraw", "withdraw", str(case.id), "danger")
    return actions(
        button("Add information", "add_information", str(case.id)),
        button("Nudge", "nudge", str(case.id)),
        confirmed(
            withdraw, f"Withdraw {case.number}?", "The review ends. You can file it again.", "Withdraw"
        ),
    )


def question(file: CaseFile, round: Round) -> list[Block]:
    asked = round.votes[-1]
    blocks = [
        says(f"💬 {mention(asked.user)} has a question about *{file.case.number}*"),
        quotes(asked.reason),
    ]
    if round.state != "questioned":
        answered = round.ended_because == "answered"
        ending = "Answered. The review goes on." if answered else "No answer is needed any more."
        return [*blocks, context(mrkdwn(ending))]
    how = f"Answer by {when(round.expires_at)}. To attach a file, reply in this message's thread."
    return [
        *blocks,
        actions(button("Answer", "add_information", str(file.case.id), "primary")),
        context(mrkdwn(how)),
    ]


def information_modal(file: CaseFile) -> Block:
    case, round = file.case, file.round
    if round and round.state == "questioned":
        title, blocks = "Answer for", [quotes(round.votes[-1].reason), text_area("message", "Your answer")]
    else:
        hint = "Reviewers see this, and any approvals so far lapse. To attach a file, send it in the thread."
        title, blocks = "Add to", [text_area("message", "What should reviewers know?", hint, optional=True)]
    return modal(
        f"{title} {case.number}",
        [*blocks, *fields.inputs("request", fields.shown_again(file.spec, case.request), case.request)],
        "information",
        "Send",
        case_id=str(case.id),
        revision=case.revision,
    )


def outcome(file: CaseFile, told: Values) -> tuple[str, list[Block]]:
    number, status, operation = file.case.number, told["status"], file.operation
    if status == "approved" and operation:
        approvers = ", ".join(map(mention, operation.approvers)) or "its reviewers"
        return f"{number} was approved", [
            says(f"✅ *{number} was approved* by {approvers}. {progress.effect(operation)}")
        ]
    if status == "denied":
        message = [quotes(told["message"])] if told["message"] else []
        return f"{number} was denied", [says(f"⛔ *{number} was denied.*"), *message]
    if status == "expired":
        why = (
            "your answer didn't arrive"
            if told["waiting_for"] == "awaiting_info"
            else "the review didn't finish"
        )
        text = f"⌛ *{number} expired,* because {why} in time. It was neither approved nor denied."
        return f"{number} expired", [says(f"{text} {progress.what_went_out(file)}".strip())]
    how = "withdrawn" if told["because"] == "withdrawn" else "cancelled"
    sent = progress.what_went_out(file)
    return f"{number} was {how}", [says(f"🚫 *{number} was {how}* by {mention(told['by'])}. {sent}")]


def pending(file: CaseFile, operation: Operation) -> tuple[str, list[Block]]:
    number = file.case.number
    text = f"*{number} was approved.* {progress.effect(operation)} I'll tell you when it is."
    if operation.settle_by:
        text += f" If it is still pending {when(operation.settle_by)}, I'll ask an admin."
    return f"{number} was approved, and its action is pending", [says(text)]


def failure(file: CaseFile, operation: Operation, *, with_detail: bool) -> tuple[str, list[Block]]:
    """The destination's own words can hold evidence."""
    headline = f"{file.case.number} was approved, but its action failed"
    blocks = [says(f"*{headline}.* {progress.effect(operation)} An admin can reopen the case.")]
    detail = destination_says(operation) if with_detail else ""
    return headline, [*blocks, *([quotes(detail)] if detail else [])]
