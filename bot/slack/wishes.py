"""What a person wants, read from their words alone, so that it works with no model."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from activities.playbook.load import Playbook

Kind = Literal["decide", "status", "new", "help", "thanks", "unclear"]

MAX_CHARACTERS = 1000
MAX_NUMBERS = 5


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


_ABOUT_STATUS = _words(
    "status news update updates progress where waiting wait stand stands happening happened going pending "
    "eta stuck word long yet decided when"
)
_SMALL_WORDS = _words(
    "a an and any anything are at be been by can case cases could currently do does for give has have hello "
    "hey hi how i in is it its know latest let me much my now of on our please pls request requests s show "
    "so still take tell thank thanks that the there this to up us we what whats who will with you"
)
_ASKING = _words("status any where what whats how when who")
_STARTING = _words("new file start open submit create raise apply need want would like d m make get form")
_OUTCOMES = _words("approved denied reviewed done ready finished")
_FILLER = r"(?:(?:please|pls|ok|okay|yes|hi|hey|hello|i|we)\W+)*"
_DECISION = re.compile(
    rf"{_FILLER}(?:(?:can|could) you (?:please )?)?(?:approve|deny|reject|decline|lgtm|ship it|go ahead)\b"
    rf"|{_FILLER}(?:approved|denied|rejected|declined|looks good)\b[^?]*$"
)
_NEW = re.compile(
    rf"{_FILLER}(?:new|file|start|submit|create|raise|apply|request an?|open an?)\b"
    r"|\b(?:(?:i|we)(?: need| want|'d like| would like)|can (?:i|we) (?:get|have))\b"
    r"(?! to (?:know|see|check))"
)
_ABOUT_ONE_FILED = re.compile(r"\b(?:status|news|update on|nudge|(?:withdraw|cancel) (?:my|it|the))\b")
_HELP = re.compile(r"\W*(?:help|hi|hello|hey|what can you do)?\W*")
_THANKS = re.compile(r"(?:ok\W*)?(?:ok|thanks|thank you|thx|great|got it|:\+1:)\W*")
_MENTION = re.compile(r"<[@#!][^>]*>")
_ID = re.compile(r"(?<![\w-])([a-z]{1,16})(-| ?#| ?)(\d{1,18})(?![\w-]|[.,]\d)")
_BARE_NUMBER = re.compile(r"(?<![\w$€£.,-])\d{1,18}(?![\w%-]|[.,]\d)")


@dataclass(frozen=True)
class Wish:
    """`numbers` are the case numbers that the text may mean. `describes`: it says more than "new loan"."""

    kind: Kind
    only_status: bool
    has_id: bool
    numbers: list[str]
    playbooks: list[str]
    describes: bool


def read(normalised: str, playbooks: Collection[Playbook]) -> Wish:
    text = " ".join(_MENTION.sub(" ", normalised[:MAX_CHARACTERS]).lower().split()).lstrip(",: ")
    prefixes = {playbook.name: playbook.spec.prefix for playbook in playbooks}
    names = {playbook.name: _names_of(playbook) for playbook in playbooks}
    words = _words(text)
    named = [name for name in names if words & names[name]]
    named = [name for name in named if _words(name) <= words] or named
    ids = _ids(text, set(prefixes.values()))
    known = [id for id in ids if id.partition("-")[0] in prefixes.values()]
    substance = words - _SMALL_WORDS - {word for own in names.values() for word in own}
    unexplained = {word for word in substance - _ABOUT_STATUS - _OUTCOMES if not word[-1].isdigit()}
    asks = text.endswith("?") or text.partition(" ")[0].partition("'")[0] in _ASKING
    only_status = asks and not unexplained and bool(words & (_ABOUT_STATUS | _OUTCOMES))
    bare = [
        f"{prefixes[name]}-{int(n)}" for n in _BARE_NUMBER.findall(text)[:1] for name in named or prefixes
    ]
    kind = _kind(text, words, bool(known), bool(named), only_status)
    numbers = known or (bare if named else ids or bare)
    return Wish(kind, only_status, bool(known), numbers, named, describes=bool(substance - _STARTING))


def _kind(text: str, words: set[str], has_id: bool, names_playbook: bool, only_status: bool) -> Kind:
    if _HELP.fullmatch(text):
        return "help"
    if _THANKS.fullmatch(text):
        return "thanks"
    if _DECISION.match(text):
        return "decide"
    about_status = bool(words & _ABOUT_STATUS)
    if only_status or re.fullmatch(r"(?:[a-z]+-|#)?\d+\W*", text):
        return "status"
    if _NEW.search(text) and not _ABOUT_ONE_FILED.search(text) and not (has_id and about_status):
        return "new"
    if has_id or _ABOUT_ONE_FILED.search(text) or (about_status and (text.endswith("?") or "where" in words)):
        return "status"
    if (
        "my" in words
        and len(words) <= 4
        and (names_playbook or words & {"request", "requests", "case", "cases"})
    ):
        return "status"
    return "new" if names_playbook and not text.endswith("?") else "unclear"


def _names_of(playbook: Playbook) -> set[str]:
    words = _words(f"{playbook.name} {playbook.spec.prefix} {playbook.spec.title}") - _SMALL_WORDS
    return words | {f"{word}s" for word in words}


def _ids(text: str, prefixes: set[str]) -> list[str]:
    """With a hyphen, any letters make an id. "loan 142" is one only if nothing much else is said."""
    short = len(text.split()) <= 3 or bool(_words(text) & _ABOUT_STATUS)
    found = (
        f"{prefix.upper()}-{int(digits)}"
        for prefix, joint, digits in _ID.findall(text)
        if joint == "-"
        or (prefix.upper() in prefixes and (joint != " " or (short and not _NEW.search(text))))
    )
    return list(dict.fromkeys(found))[:MAX_NUMBERS]
