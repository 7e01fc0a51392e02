"""Messages that call for someone's attention: mentions, reminders and incidents."""

from bot.slack.views.blocks import (
    Block,
    actions,
    button,
    context,
    escape,
    listed,
    mention,
    mrkdwn,
    one_line,
    plain,
    quotes,
    says,
    when,
)
from signoff.cases.casefile import CaseFile
from signoff.cases.records import Round, Values
from signoff.slack.client import MAX_FILE_BYTES
from signoff.store.inbox import Waiting
from signoff.store.incidents import Incident

MAX_MENTIONS = 50
MAX_REMINDED = 15
_WHY = {
    "stage": "is ready for your decision",
    "escalated": "has waited too long, and is now yours to decide too",
    "reassigned": "has been reassigned to you",
    "reviewers_changed": "is now yours to decide",
    "nudged": "still needs your decision, and its requester has asked about it",
}


def mention_of_reviewers(file: CaseFile, round: Round, told: Values) -> tuple[str, list[Block]]:
    people = listed(map(mention, told["people"][:MAX_MENTIONS]))
    news = f"{file.case.number} {_WHY[told['because']]}"
    return news, [says(f"{people}: {news}. It expires {when(round.expires_at)}.")]


def reminder(reviews: list[Waiting], questions: list[str], workspace_url: str) -> tuple[str, list[Block]]:
    blocks = []
    if reviews:
        count = f"More than {MAX_REMINDED}" if len(reviews) > MAX_REMINDED else len(reviews)
        blocks.append(says(f"⏰ *{count} {'review waits' if count == 1 else 'reviews wait'} for you*"))
    for review in reviews[:MAX_REMINDED]:
        name = review.number
        if review.channel and review.ts:
            name = f"<{workspace_url}archives/{review.channel}/p{review.ts.replace('.', '')}|{name}>"
        blocks.append(
            context(
                mrkdwn(f"{name} · expires {when(review.expires_at)}"), plain(one_line(review.summary, 150))
            )
        )
    if questions:
        blocks.append(says(f"⏰ Reviewers wait for your answer on {listed(questions)}."))
    return "A reminder of what waits for you", blocks


def incident(incident: Incident) -> tuple[str, list[Block]]:
    title = f"{incident.subject if incident.case_id else 'Signoff'} is {incident.verdict.replace('_', ' ')}"
    title = title.replace("is false success", "is a false success").replace("is failed", "has failed")
    if incident.resolved_at:
        return title, [says(f"✔️ ~{escape(title)}~ No longer so, since {when(incident.resolved_at)}.")]
    blocks = [
        says(f"🚨 *{escape(title)}*"),
        quotes(incident.evidence),
        quotes(f"Next: {incident.next_step}"),
    ]
    return title, [*blocks, *remedies(incident)]


def remedies(incident: Incident) -> list[Block]:
    if incident.case_id is None or incident.cause.startswith(("follow_up", "own_request")):
        return []
    value = f"{incident.case_id} {incident.operation_id or ''}"
    if incident.verdict == "uncertain":
        steps = {"happened": "It happened", "did_not_happen": "It did not"}
    else:
        steps = {
            "retry": "Reopen" if incident.cause.startswith("action") else "Retry",
            "cancel": "Cancel case",
        }
    return [actions(*(button(label, f"admin_{step}", value) for step, label in steps.items()))]


def bad_thresholds(playbook: str, problem: str, paused: bool) -> tuple[str, list[Block]]:
    title = f"The thresholds of {playbook} were not imported"
    then = (
        "Its cases are paused until they can be read." if paused else "The last good version stays in force."
    )
    return title, [says(f"⚠️ *{escape(title)}.* {then}"), quotes(problem)]


def webhook_given_up(number: str, outcome: str, connection: str, problem: str) -> tuple[str, list[Block]]:
    title = f"A webhook about {number} was given up"
    what = f"For about a day, {escape(connection)} has not taken the outcome “{outcome}”."
    return title, [says(f"⚠️ *{title}.* {what} Its owner can still read it from the API."), quotes(problem)]


def file_not_kept(code: str | None) -> str:
    why = (
        f"it is over {MAX_FILE_BYTES // 10**6} MB"
        if code == "file_too_large"
        else "Slack didn't hand it over"
    )
    return f"I have no copy of that file, because {why}. Ask the requester for it."
