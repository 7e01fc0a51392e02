"""Handovers: the form, and what both people are told."""

from datetime import date

from bot.slack.views import review_queue
from bot.slack.views.blocks import Block, button, footnote, input_block, mention, modal, plain, says, when
from signoff.store.directory import Absence
from signoff.store.inbox import Waiting

MAX_LISTED = 10
ENDED = "The handover has ended."
OVER = "That handover has ended or been replaced, so nothing was changed. `/signoff away` shows today's."
NOT_AWAY = "You have no such handover, so nothing was changed."


def form(stand_in: str | None, day: date | None) -> Block:
    who: Block = {"type": "users_select", "placeholder": plain("Choose a colleague")}
    until: Block = {"type": "datepicker", "placeholder": plain("Choose a day")}
    who |= {"initial_user": stand_in} if stand_in else {}
    until |= {"initial_date": day.isoformat()} if day else {}
    blocks = [
        input_block("stand_in", "Stand-in", who, "They see and decide what you could.", optional=False),
        input_block("until", "Last day away", until, "The handover starts now.", optional=False),
    ]
    return modal("Hand over my reviews", blocks, "away", "Hand over")


def describe(absence: Absence, reader: str) -> str:
    if reader == absence.person:
        return f"{mention(absence.stand_in)} stands in for you until {when(absence.until)}."
    return f"You stand in for {mention(absence.person)} until {when(absence.until)}."


def overview(absences: list[Absence], reader: str) -> list[Block]:
    rows = []
    for one in absences[:MAX_LISTED]:
        label, value = "I'm back" if reader == one.person else "Hand back", f"{one.person} {one.id}".strip()
        rows.append(says(f"🌴 {describe(one, reader)}", button(label, "end_absence", value)))
    return rows


def handed_over(absence: Absence) -> tuple[str, list[Block]]:
    return "Your reviews are handed over", overview([absence], absence.person)


def taken_over(absence: Absence, waiting: list[Waiting]) -> tuple[str, list[Block]]:
    blocks = overview([absence], absence.stand_in)
    blocks.append(says("*What waits for you now*" if waiting else "Nothing waits for you just now."))
    for review in waiting[:MAX_LISTED]:
        blocks += review_queue.row(review, absence.stand_in)
    if len(waiting) > MAX_LISTED:
        blocks.append(footnote("The rest is in my Home tab."))
    return "You stand in for a colleague", blocks


def ended(absence: Absence, reader: str) -> tuple[str, list[Block]]:
    if reader == absence.person:
        return ENDED, [says(f"{mention(absence.stand_in)} no longer stands in for you.")]
    return ENDED, [says(f"You no longer stand in for {mention(absence.person)}.")]
