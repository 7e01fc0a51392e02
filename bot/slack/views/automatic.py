"""The day's summary of what policy approved, and the list behind it."""

from datetime import date

from bot.slack.views.blocks import (
    Block,
    actions,
    button,
    escape,
    footnote,
    modal,
    one_line,
    quotes,
    says,
    when,
)
from signoff.store.automatic import Approved

MOST_COUNTED = 1000
IN_SUMMARY = 5
PAGE = 20


def summary(title: str, prefix: str, day: date, approved: list[Approved]) -> tuple[str, list[Block]]:
    """It holds no content, so it is fit for whoever is in the channel."""
    count = f"{len(approved):,}{' or more' if len(approved) == MOST_COUNTED else ''}"
    text = f"{title}: policy approved {count} request{'s' * (len(approved) != 1)} on {day}"
    rows = [
        says(f"*{one.number}* · {when(one.at)}", button("Open", "open_case", one.review_id))
        for one in approved[:IN_SUMMARY]
    ]
    return text, [
        says(f"⚡ *{escape(text)}*"),
        *rows,
        actions(button("See all", "list_automatic", f"{prefix} {day}")),
        footnote("Nobody was asked. The day is by UTC, and this is brought up to date every ten minutes."),
    ]


def page(prefix: str, day: date, approved: list[Approved], summaries: dict[str, str]) -> Block:
    """`approved` has one more than is shown, if there are more."""
    blocks = []
    for one in approved[:PAGE]:
        if one.number in summaries:
            title = f"{one.number} · {one_line(summaries[one.number], 150)}"
            blocks += [
                quotes(title, accessory=button("Open", "open_case", one.review_id)),
                footnote(when(one.at)),
            ]
    blocks = blocks or [says("None of these is open to you.")]
    if approved[PAGE:]:
        blocks.append(
            actions(button("Earlier", "list_automatic", f"{prefix} {day} {approved[PAGE].at.isoformat()}"))
        )
    return modal("Approved by policy", blocks)
