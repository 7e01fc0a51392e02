"""Reads the words of a slash command, once `typed.normalise` has undone Slack's formatting."""

import re
from collections.abc import Iterator

from activities.playbook.errors import nearest
from bot.operations.admin import listing
from bot.operations.admin.inputs import Refused, age, find_playbook
from bot.operations.signoff import Signoff
from bot.slack.views.admin import usage

_PERSON = re.compile(r"(?:<@(\w+)>|([UW][A-Z0-9]{5,}|\S*@\S+?)),?")
_GROUP = re.compile(r"<!subteam\^\w+\|@?([^>]+)>")
_SETTING = re.compile(r'([\w.-]+) ?= ?(?:"([^"]*)"|(\S+?)),?(?: |$)')
_STATUS_WORDS = {"review": "awaiting_review", "info": "awaiting_info", "canceled": "cancelled"}
_FILTERS = {"by": "requester", "from": "requester", "for": "reviewer", "older": "older", "newer": "newer"}
_FILTERS |= {"playbook": "playbook", "status": "status", "after": "after"}


def first(text: str, command: str) -> tuple[str, str]:
    """A word that the command needs, and the rest."""
    word, _, rest = text.partition(" ")
    if not word:
        raise Refused(usage.of(command))
    return word.rstrip(",.:?!") or word, rest


def number(word: str, command: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", word):
        raise Refused(f"'{word}' is not a number. {usage.of(command)}")
    return int(word)


def version(word: str, command: str) -> int:
    return number(word.lower().removeprefix("v"), command)


def person(word: str) -> str | None:
    """An id, an email or an "@group"."""
    match = _PERSON.fullmatch(_GROUP.sub(r"@\1", word))
    return match and (match[1] or match[2])


def people_and_reason(text: str) -> tuple[list[str], str]:
    words, people = text.split(), []
    while words and ((named := person(words[0])) or words[0].lower() in ("to", "and", ",")):
        people += [named] if named else []
        words.pop(0)
    return people, " ".join(words)


def settings_and_reason(text: str) -> tuple[dict[str, str], str]:
    """From `medical min_score=650 flags="a, b" the reason`, the values by "row.name"."""
    row, values = "", {}
    if not _SETTING.match(text):
        row, _, text = text.partition(" ")
    while match := _SETTING.match(text):
        values[f"{row}.{match[1]}" if row else match[1]] = match[3] or match[2]
        text = text[match.end() :]
    if not values:
        raise Refused(usage.of("policy set"))
    return values, text


def list_filter(signoff: Signoff, text: str) -> listing.Filter:
    filter = listing.Filter()
    words = (word for word in re.split(r"[\s=]+", text) if word and word.lower() not in ("than", "waiting"))
    for word in words:
        lower = _STATUS_WORDS.get(word.lower(), word.lower())
        if lower in _FILTERS:
            _fill(filter, _FILTERS[lower], words)
        elif lower in listing.STATUSES:
            filter.status = lower
        elif find_playbook(signoff, word):
            filter.playbook = word
        elif named := person(word):
            filter.requester, filter.reviewer = None if named.startswith("@") else named, named
        else:
            known = [*_FILTERS, *listing.STATUSES, *signoff.library.installed]
            raise Refused(f"I can't list by '{word}'. {nearest(word, known)} {usage.of('list')}")
    return filter


def _fill(filter: listing.Filter, field: str, words: Iterator[str]) -> None:
    word, _ = first(next(words, ""), "list")
    if field in ("older", "newer"):
        setattr(filter, field, age(word))
    elif field == "status":
        filter.status = _STATUS_WORDS.get(word.lower(), word.lower())
    else:
        setattr(filter, field, person(word) or word)
