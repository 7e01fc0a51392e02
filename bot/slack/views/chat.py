"""Signoff's side of a conversation: choices, the offer of a form, and answers about a case's evidence."""

import re
from collections.abc import Iterable
from typing import TypeVar

from bot.services.messages import Answer, Said
from bot.slack.views import card
from bot.slack.views.blocks import (
    Block,
    actions,
    button,
    context,
    escape,
    footnote,
    lines,
    listed,
    one_line,
    plain,
    quotes,
    says,
)
from bot.slack.views.requests import STATUSES, request_text
from signoff.cases.casefile import CaseFile
from signoff.cases.eligibility import open_question
from signoff.cases.proposals import readable
from signoff.cases.records import Case, Evidence, Reason, Values
from signoff.cases.rounds import Round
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
Entry = TypeVar("Entry")

MAX_POINTS = 6
_COMMON = {"the", "and", "for", "why", "what", "how", "this", "that", "has", "are", "was", "does", "from"}


def just(text: str) -> Answer:
    return Answer(text, [says(text)])


def guide(said: Said, playbooks: list[Playbook], *, understood: bool) -> Answer:
    text = "Here is what I can do." if understood else "I'm not sure what you mean. Is it one of these?"
    tips = "You can also send me a case's number, or describe what you need. Reviews wait in my Home tab."
    blocks = [
        says(text),
        says("See where your requests stand", button("My requests", "list_requests", "own")),
        *_kinds(said, playbooks),
        footnote(tips),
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
        footnote(f"Nothing is filed until you submit it.{still}"),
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
    return Answer(text, [says(text), *rows, footnote(tip)], keeps_words=True)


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


def by_claude(file: CaseFile, round: Round, evidence: list[Evidence], points: list[Reason]) -> Answer:
    sources = {item.tool_call_id: _source(item) for item in evidence}
    blocks = [says(f"*Claude's answer, from the evidence of {file.case.number}*")]
    for point in points[:MAX_POINTS]:
        cited = [sources.get(id, f"the {id}") for id in dict.fromkeys(point.evidence)]
        blocks += [quotes(one_line(point.text, 800)), _cited(cited)]
    return _answer(file, round, blocks)


def by_matching(
    file: CaseFile, round: Round, evidence: list[Evidence], question: str, because: str
) -> Answer:
    """The rules and evidence whose names the question uses, or else the rules that aren't met."""
    asked, rules = _words(question), round.proposal.findings.policy.rules
    matching = _best(asked, [(rule.name, card.rule_line(rule)) for rule in rules])
    facts = _best(asked, [(name, (item, line)) for item in evidence for name, line in _facts(item)])
    if matching or facts:
        blocks = [says(f"*What {file.case.number} shows on that*")]
    else:
        matching = [card.rule_line(rule) for rule in rules if rule.result != "approve"]
        rest = "These rules are not met:" if matching else "Every rule is met."
        blocks = [says(f"No rule or evidence of *{file.case.number}* is named like that. {rest}")]
    blocks += [quotes(lines(matching, 2000))] if matching else []
    for item, found in _by_item(evidence, facts)[:MAX_POINTS]:
        blocks += [quotes(lines(found, 800)), _cited([_source(item)])]
    why = f", because {because}" if because else ""
    return _answer(file, round, [*blocks, context(plain(f"Found by matching words, with no model{why}."))])


def _answer(file: CaseFile, round: Round, blocks: list[Block]) -> Answer:
    if round.state == "void":
        blocks = [*blocks, context(plain("This is about an earlier round. The newest card may differ."))]
    evidence = actions(button("Evidence", "evidence", round.review_id))
    return Answer(f"About {file.case.number}", [*blocks, evidence], file.case.id)


def _source(item: Evidence) -> str:
    return f"{item.label} ({item.source})"


def _cited(sources: list[str]) -> Block:
    return context(plain(one_line(f"From: {', '.join(sources)}", 300)))


def _by_item(evidence: list[Evidence], facts: list[tuple[Evidence, str]]) -> list[tuple[Evidence, list[str]]]:
    grouped = [(item, [line for its_item, line in facts if its_item is item]) for item in evidence]
    return [(item, found) for item, found in grouped if found]


def _facts(item: Evidence) -> list[tuple[str, str]]:
    """Each line of the evidence, with the name that it can be found by."""
    if item.error is not None or not isinstance(item.result, dict):
        return [(item.label, f"{item.label}: {one_line(item.error or readable(item.result), 200)}")]
    names = {key: one_line(key.replace("_", " ").capitalize(), 100) for key in item.result}
    return [
        (f"{item.label}\n{name}", f"{name}: {one_line(readable(item.result[key]), 200)}")
        for key, name in names.items()
    ]


def _best(asked: set[str], entries: list[tuple[str, Entry]]) -> list[Entry]:
    scored = [(len(asked & _handles(name)), line) for name, line in entries]
    best = max((score for score, _ in scored), default=0)
    return [line for score, line in scored if score == best > 0]


def _handles(name: str) -> set[str]:
    """Its words, and its initials: "Debt to income" is also DTI."""
    initials = ("".join(word[0] for word in line.split()) for line in name.splitlines())
    return _words(" ".join([name, *initials]))


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]{3,}", text.lower()) if word not in _COMMON}
