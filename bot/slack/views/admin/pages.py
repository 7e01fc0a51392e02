"""Splits a report into messages that Slack takes. A button holds the command that it runs."""

import json

from bot.slack.views.blocks import Block, actions, button, context, plain

# Slack takes 50 blocks and about 11,000 characters. JSON is never shorter than the text in it.
MAX_BLOCKS = 46
MAX_CHARACTERS = 10_000


def runs(label: str, action_id: str, command: str, page: int = 1) -> Block:
    return button(label, action_id, f"{page} {command}")


def paged(blocks: list[Block], command: str, number: int) -> list[Block]:
    pages: list[list[Block]] = [[]]
    used = 0
    for block in blocks:
        size = len(json.dumps(block, ensure_ascii=False))
        if len(pages[-1]) == MAX_BLOCKS or used + size > MAX_CHARACTERS:
            pages.append([])
            used = 0
        pages[-1].append(block)
        used += size
    if len(pages) == 1:
        return blocks
    number = min(number, len(pages))
    turns = {"Previous page": number - 1, "Next page": number + 1, "Last page": len(pages)}
    buttons = [
        runs(label, f"admin_{label.split()[0].lower()}", command, page)
        for label, page in turns.items()
        if 1 <= page <= len(pages) and page != number
    ]
    return [*pages[number - 1], context(plain(f"Page {number} of {len(pages)}")), actions(*buttons)]
