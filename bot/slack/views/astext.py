"""Blocks as text, for a terminal."""

import html
import re

from bot.slack.views.blocks import Block

_DATE = re.compile(r"<!date\^[^|>]*\|([^>]*)>")
_MARKUP = re.compile(r"\*|<(?=@)|(?<=\w)>")


def as_text(blocks: list[Block]) -> str:
    return "\n".join(filter(None, map(_line, blocks)))


def _line(block: Block) -> str:
    if block["type"] == "actions":
        return " ".join(f"[{_words(button['text'])}]" for button in block["elements"] if "text" in button)
    if block["type"] == "context":
        return " ".join(map(_words, block["elements"]))
    return _words(block["text"]) if "text" in block else ""


def _words(text: Block) -> str:
    words: str = text["text"]
    return html.unescape(_MARKUP.sub("", _DATE.sub(r"\1", words))) if text["type"] == "mrkdwn" else words
