"""Signoff's side of a conversation: choices, and the offer of a form."""

from collections.abc import Iterable

from bot.services.messages import Answer, Said
from bot.slack.views.blocks import Block, actions, button, context, escape, listed, mrkdwn, quotes, says
from bot.slack.views.requests import STATUSES, request_text
from signoff.cases.casefile import CaseFile
from signoff.cases.eligibility import open_question
from signoff.cases.records import Case, Values
from signoff.playbook.load import Playbook
from signoff.store.inbox import Requested

MAX_TEXT = 4000
MAX_CHOICES = 10
MAX_KINDS = 40
FILLING_IN = "Claude is filling in the form. You check it before anything is filed."
NOT_A_DECISION = (
    "Chat never counts as a decision, so nothing was recorded. "
    "Reviewers decide with the buttons on the case's card, or in my Home tab."
)
_LAPSE = "Reviewers get a new card with it, and any approvals so far lapse."


def just(text: str) -> Answer:
    return Answer(text, [says(text)])


def guide(said: Said, playbooks: list[Playbook], *, understood: bool) -> Answer:
    text = "Here is what I can do." if understood else "I'm not sure what you mean. Is it one of these?"
    tips = "You can also send me a case's number, or describe what you need. Reviews wait in my Home tab."
    blocks = [
        says(text),
        says("See where your requests stand", button("My requests", "list_requests", "own")),
        *_kinds(said, playbooks),
        context(mrkdwn(tips)),
    ]
    return Answer(text, blocks, keeps_words=True)


def which_kind(said: Said, playbooks: Iterable[Playbook]) -> Answer:
    text = "Which kind of request is it?"
    return Answer(text, [says(text), *_kinds(said, playbooks)], keeps_words=True)


def empty_form(playbook: Playbook, because: str = "") -> Answer:
    why = f" It is empty, because {escape(because)}." if because else ""
    blocks = [
        says(f"Here is the form for *{escape(playbook.spec.title)}*.{why}"),
        actions(button("Open the form", "choose_playbook", playbook.name, "primary")),
    ]
    return Answer("Here is the form", blocks)


def filled_form(playbook: Playbook, values: Values, consultation: str) -> Answer:
    spec = playbook.spec
    missing = [
        escape(field.label) for name, field in spec.form.items() if field.required and name not in values
    ]
    still = f" Still to fill in: {listed(missing)}." if missing else ""
    blocks = [
        says(f"Claude filled in the form for *{escape(spec.title)}*:"),
        quotes(request_text(spec, values)),
        context(mrkdwn(f"Nothing is filed until you submit it.{still}")),
        actions(button("Check and submit", "choose_playbook", f"{playbook.name}/{consultation}", "primary")),
    ]
    return Answer("Your form is ready to check", blocks)


def add_or_ask(said: Said, file: CaseFile) -> Answer:
    case = file.case
    asking = button("See where it stands", "show_status", str(case.id))
    if case.closed_at:
        text = f"{case.number} is {STATUSES[case.status]}, so nothing can be added to it."
        return Answer(
            text, [says(text), actions(asking, button("New request", "new_request", "new"))], case.id
        )
    text = f"Shall I add that to {case.number}?"
    adding = button("Add it", "add_message", _adding(said, case), "primary")
    return Answer(text, [says(f"{text} {_LAPSE}"), actions(adding, asking)], case.id, keeps_words=True)


def which_case(said: Said, cases: list[Requested], text: str = "Which request is that for?") -> Answer:
    if not cases:
        text = "You have no open request to add a file to. File one, and then send me the file again."
        return Answer(text, [says(text), actions(button("New request", "new_request", "new"))])
    rows = [
        says(
            f"*{one.number}* is {STATUSES[one.status]}",
            button("Add it", "add_message", _adding(said, one)),
        )
        for one in cases
    ]
    tip = f"{_LAPSE} For a request that isn't listed, send it in the thread of its receipt."
    return Answer(text, [says(text), *rows, context(mrkdwn(tip))], keeps_words=True)


def _adding(said: Said, case: Case | Requested) -> str:
    return f"{case.id} {said.id} {open_question(case.status, case.round)}"


def _kinds(said: Said, playbooks: Iterable[Playbook]) -> list[Block]:
    return [
        says(
            f"New request: *{escape(one.spec.title)}*",
            button("Start", "choose_kind", f"{one.name}/{said.id}"),
        )
        for one in list(playbooks)[:MAX_KINDS]
    ]
