"""What a requester, and whom the request is for, hear of how it ends."""

from bot.slack.views import progress, requests
from bot.slack.views.blocks import Block, escape, mention, quotes, says, when
from signoff.cases.casefile import CaseFile
from signoff.cases.destination import destination_says
from signoff.cases.records import Operation, Values


def outcome(file: CaseFile, told: Values, reader: str) -> tuple[str, list[Block]]:
    number, status, operation = file.case.number, told["status"], file.operation
    if status == "approved" and operation:
        approvers = ", ".join(map(mention, operation.approvers)) or "its reviewers"
        return f"{number} was approved", [
            says(f"✅ *{number} was approved* by {approvers}. {progress.effect(operation)}")
        ]
    if status == "denied":
        message = [quotes(told["message"])] if told["message"] and reader == file.case.requester else []
        return f"{number} was denied", [says(f"⛔ *{number} was denied.*"), *message]
    if status == "expired":
        whose = "your" if reader == file.case.requester else "the requester's"
        why = (
            f"{whose} answer didn't arrive"
            if told["waiting_for"] == "awaiting_info"
            else "the review didn't finish"
        )
        text = f"⌛ *{number} expired,* because {why} in time. It was neither approved nor denied."
        return f"{number} expired", [says(f"{text} {progress.what_went_out(file)}".strip())]
    how = "withdrawn" if told["because"] == "withdrawn" else "cancelled"
    sent = progress.what_went_out(file)
    return f"{number} was {how}", [says(f"🚫 *{number} was {how}* by {mention(told['by'])}. {sent}")]


def pending(file: CaseFile, operation: Operation) -> tuple[str, list[Block]]:
    """Also for an action that is in doubt before it was ever seen as pending."""
    number = file.case.number
    text = f"*{number} was approved.* {progress.effect(operation)} I'll tell you when it is settled."
    if operation.effect == "pending" and operation.settle_by:
        text += f" If it isn't done by {when(operation.settle_by)}, I'll ask an admin."
    return f"{number} was approved, and its action is not confirmed yet", [says(text)]


def failure(file: CaseFile, operation: Operation, *, with_detail: bool) -> tuple[str, list[Block]]:
    """The destination's own words can hold evidence."""
    headline = f"{file.case.number} was approved, but its action failed"
    blocks = [says(f"*{headline}.* {progress.effect(operation)} An admin can reopen the case.")]
    detail = destination_says(operation) if with_detail else ""
    return headline, [*blocks, *([quotes(detail)] if detail else [])]


def with_the_request(file: CaseFile, news: list[Block], asked: Values, reader: str) -> list[Block]:
    """A requester learns what was changed. A beneficiary has no receipt, and learns what the case is."""
    case, spec = file.case, file.spec
    if reader == case.requester:
        return [*news, *requests.changes(file, asked)] if case.status in ("approved", "acting") else news
    if reader != case.beneficiary:
        return news
    # The other fields, such as a justification, may not be meant for them.
    what = {
        name: value for name, value in case.request.items() if name in spec.key and name != spec.beneficiary
    }
    filed = says(f"{mention(case.requester)} filed a request for you: {escape(spec.title)}")
    return [filed, *([quotes(requests.request_text(spec, what, case.request))] if what else []), *news]
