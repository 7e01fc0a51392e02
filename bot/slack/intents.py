"""Reads what a person typed: undoes Slack's formatting, and finds what they want, with no model."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from signoff.playbook.load import Playbook

Kind = Literal["decide", "status", "queue", "new", "help", "thanks", "unclear"]

MAX_CHARACTERS = 1000
MAX_NUMBERS = 5
_MARKUP = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
# A mark counts only at the edge of a word, so home_improvement and 2*3 stay as they are.
_MARKS = re.compile(r"`+|(?<![\w*~])[*_~]+(?=[^\s*_~])|(?<=[^\s*_~])[*_~]+(?![\w*~])")
_QUOTES = str.maketrans("‘’“”\u2010\u2011\u2013", "''\"\"---", "\u200b\ufeff")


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
_AWAITING = _OUTCOMES | _words("waiting eta reviewing reviewer reviewers approving approver stuck decided")
_VERDICT = r"(?:approve|deny|reject|decline|lgtm|ship it|go ahead)\b(?! (?:threshold|limit|rule|reason))"
_DECISION = re.compile(
    rf"{_FILLER}(?:can|could) you (?:please )?{_VERDICT}"
    rf"|{_FILLER}{_VERDICT}(?:[^?]*|(?: it| this(?: one)?| that| \S*\d)?(?:,? please)?\W*)$"
    rf"|{_FILLER}(?:approved|denied|rejected|declined|looks good)\b[^?]*$"
)
_QUEUE = re.compile(
    r"\b(?:what|whats|which|anything)\b.*\b(?:wait(?:s|ing)? (?:for|on) me|to (?:review|approve|decide)\W*$"
    r"|i (?:review|approve)(?: next)?\W*$)"
    r"|\bmy (?:(?:review )?queue|(?:pending |open )?reviews)\b|\bneeds? my (?:review|approval|decision)\b"
)
_FILING = re.compile(r"\b(?:new|another|file|submit|create|raise|apply)\b")
_NEW = re.compile(
    rf"{_FILLER}(?:new|file|start|submit|create|raise|apply|request an?|open an?)\b"
    r"|\b(?:(?:i|we)(?: need| want|'d like| would like)|can (?:i|we) (?:get|have))\b"
    r"(?! to (?:know|see|check))"
)
_ABOUT_ONE_FILED = re.compile(r"\b(?:status|news|update on|nudge|(?:withdraw|cancel) (?:my|it|the))\b")
# "When it is approved" is an answer, and "when is it approved" a question.
_CLAUSE = re.compile(r"(?:when|where|what|how) (?:it|i|we|you|they|the|my|our|that|this)\b")
_HELP = re.compile(r"\W*(?:help|hi|hello|hey|what can you do)?\W*")
_ACKNOWLEDGEMENT = re.compile(
    r":(?:\+1|thumbsup|ok_hand|pray|eyes|skin-tone-\d):|\b(?:ok|okay|kk?|alright|cool|great|noted|understood"
    r"|(?:many )?(?:thanks|thank you)(?: a lot| (?:so|very) much)?|thx|ty|cheers|got it|on it|will do"
    r"|(?:one|just a) (?:moment|sec|second|minute)|(?:let me|i'll|i will|will) (?:check|look))\b"
)
_MENTION = re.compile(r"<[@#!][^>]*>")
_ID = re.compile(r"(?<![\w-])([a-z]{1,16})(-| ?#| ?)(\d{1,18})(?![\w-]|[.,]\d)")
_PREPOSITIONS = _words("for of at about")
_BARE_NUMBER = re.compile(r"(?<![\w$€£.,-])\d{1,18}(?![\w%-]|[.,]\d)")


@dataclass(frozen=True)
class Intent:
    """`numbers` are the case numbers that the text may mean. `describes`: it says more than "new loan"."""

    kind: Kind
    only_status: bool
    has_id: bool
    numbers: list[str]
    playbooks: list[str]
    describes: bool


def read(normalised: str, playbooks: Collection[Playbook]) -> Intent:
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
    opens_a_question = text.partition(" ")[0].partition("'")[0] in _ASKING and not _CLAUSE.match(text)
    asks = text.endswith("?") or opens_a_question
    only_status = asks and not unexplained and bool(words & (_ABOUT_STATUS | _OUTCOMES))
    bare = [f"{prefixes[name]}-{n}" for n in _bare_numbers(text)[:1] for name in named or prefixes]
    numbers = known or (bare if named else ids or bare)
    if _QUEUE.search(text) and not known and (asks or len(words) <= 4):
        return Intent("queue", True, False, [], named, describes=False)
    kind = _kind(text, words, bool(known), {word for name in named for word in names[name]}, only_status)
    return Intent(kind, only_status, bool(known), numbers, named, describes=bool(substance - _STARTING))


def _kind(text: str, words: set[str], has_id: bool, names: set[str], only_status: bool) -> Kind:
    """`names` are the words for the playbooks that the text names."""
    if _HELP.fullmatch(text):
        return "help"
    if not _words(_ACKNOWLEDGEMENT.sub(" ", text)):
        return "thanks"
    if _DECISION.match(text):
        return "decide"
    about_status = bool(words & _ABOUT_STATUS)
    if only_status or re.fullmatch(r"(?:[a-z]+-|#)?\d+\W*", text) or _is_filed(text, words, has_id, names):
        return "status"
    if _NEW.search(text) and not _ABOUT_ONE_FILED.search(text) and not (has_id and about_status):
        return "new"
    if has_id or _ABOUT_ONE_FILED.search(text) or (about_status and (text.endswith("?") or "where" in words)):
        return "status"
    if "my" in words and len(words) <= 4 and (names or words & {"request", "requests", "case", "cases"}):
        return "status"
    return "new" if names and not text.endswith("?") else "unclear"


def _is_filed(text: str, words: set[str], has_id: bool, names: set[str]) -> bool:
    """Whether it speaks of "my loan" or LOAN-2, which exist, and not of "a loan", which doesn't yet."""
    noun = rf"(?:\S+ )?(?:{'|'.join([*names, 'requests?', 'applications?'])})\b"
    if _FILING.search(text) or re.search(rf"\ban? {noun}", text):
        return False
    own = re.search(rf"\b(?:my|our) {noun}", text) and words & (_ABOUT_STATUS | _AWAITING)
    awaited = re.search(rf"\b(?:the|that) {noun}", text) and words & _AWAITING
    return bool(has_id or own or awaited)


def _bare_numbers(text: str) -> list[int]:
    """Those that can be a case's. Not a count, as in "my 3 loans", or an amount, as in "loan for 500"."""
    numbers = []
    for match in _BARE_NUMBER.finditer(text):
        *_, earlier, before = ["", "", *re.findall(r"\w+", text[: match.start()])]
        if before in _PREPOSITIONS:
            leads_to_case = earlier in _ABOUT_STATUS | _ASKING | {""}
        else:
            leads_to_case = before not in _words("a my our last from since than over under around by in")
        if leads_to_case and _counts_nothing(text[match.end() :]):
            numbers.append(int(match[0]))
    return numbers


def _counts_nothing(rest: str) -> bool:
    """Whether what follows a number is no unit, such as "days" or "loans"."""
    following = re.match(r" (\w+)", rest)
    harmless = (_SMALL_WORDS | _ABOUT_STATUS | _AWAITING | {"get", "got", "or"}) - {"cases", "requests", "of"}
    return following is None or following[1] in harmless


def _names_of(playbook: Playbook) -> set[str]:
    words = _words(f"{playbook.name} {playbook.spec.prefix} {playbook.spec.title}") - _SMALL_WORDS
    return words | {f"{word}s" for word in words}


def _ids(text: str, prefixes: set[str]) -> list[str]:
    """With a hyphen, any letters make an id. "loan 142" is one only if nothing much else is said."""
    short = len(text.split()) <= 3 or bool(_words(text) & (_ABOUT_STATUS | _AWAITING))
    found = []
    for match in _ID.finditer(text):
        prefix, joint, digits = match.groups()
        spaced = short and not _NEW.search(text) and _counts_nothing(text[match.end() :])
        if joint == "-" or (prefix.upper() in prefixes and (joint != " " or spaced)):
            found.append(f"{prefix.upper()}-{int(digits)}")
    return list(dict.fromkeys(found))[:MAX_NUMBERS]


def normalise(text: str) -> str:
    """For reading a command or a question. People stay as <@U…>, groups and channels as Slack sent them."""
    unlinked = _MARKUP.sub(_typed, text)
    return " ".join(_unescape(_MARKS.sub("", unlinked.translate(_QUOTES))).split())


def readable(text: str) -> str:
    """For passing a person's words on. Only Slack's own markup changes, and a link keeps its address."""
    return _unescape(_MARKUP.sub(_spelt_out, text)).strip()


def _typed(markup: re.Match[str]) -> str:
    target, label = markup.groups()
    if target.startswith("@"):
        return f"<{target}>"
    if target.startswith(("#", "!")):
        return markup[0]
    return label or _address(target)


def _spelt_out(markup: re.Match[str]) -> str:
    target, label = markup.groups()
    if target.startswith(("@", "#", "!")):
        return ("#" if target[0] == "#" else "@") + (label or target[1:]).lstrip("@")
    address = _address(target)
    if label and (target.startswith("tel:") or label in (address, address.partition("://")[2])):
        return label
    return f"{label} ({address})" if label else address


def _address(target: str) -> str:
    return target.removeprefix("mailto:").removeprefix("tel:")


def _unescape(text: str) -> str:
    # Slack escapes these three only. `html.unescape` would also change "&copy=1" in an address.
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
