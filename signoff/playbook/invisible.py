"""Characters that nobody sees, or that make text read differently from what is sent."""

import re

import regex

# U+2800, U+FFFC and U+1D159 are symbols by their category, and are drawn as nothing.
_INVISIBLE = (
    r"[[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Noncharacter_Code_Point}"
    r"\u2800\ufffc\U0001d159]--[\t\n\p{Prepended_Concatenation_Mark}]]"
)
_TAG_OFFSET = 0xE0000
_TAGS = r"[\U000e0020-\U000e007e]"
_FLAGS = "|".join(
    "".join(chr(_TAG_OFFSET + ord(letter)) for letter in region) for region in ("gbeng", "gbsct", "gbwls")
)
_PICTURE = r"\p{Extended_Pictographic}"
_JOINING_LETTER = r"[\p{L}&&[\p{jt=D}\p{jt=R}\p{jt=L}\P{Indic_Syllabic_Category=Other}]]"
_ACCENTS = rf"[\p{{M}}--{_INVISIBLE}]{{0,4}}"
# Where one changes how its neighbours are drawn. None of these lets a run of them carry a message.
_AT_WORK = (
    r"\r(?=\n)",
    rf"(?<={_PICTURE})[\ufe0e\ufe0f]",
    r"(?<=[0-9#*])\ufe0f(?=\u20e3)",
    rf"(?<={_PICTURE}[\ufe0f\p{{Emoji_Modifier}}]?)\u200d(?={_PICTURE})",
    rf"(?<=\U0001f3f4)(?:{_FLAGS})\U000e007f",
    rf"(?<={_JOINING_LETTER}{_ACCENTS})[\u200c\u200d]",
    # Persian adds its endings to numbers and Latin words too.
    rf"(?<=[\p{{L}}\p{{N}}--{_INVISIBLE}])\u200c(?={_JOINING_LETTER})",
    r"(?<=\p{Ideographic})[\ufe00-\ufe02\U000e0100-\U000e011f]",
    r"(?<=[\p{L}&&\p{Mongolian}])[\u180b-\u180f]",
    r"(?<=[\u2801-\u28ff])\u2800",
)
_FOUND = regex.compile(
    rf"(?={_INVISIBLE})(?:(?P<at_work>{'|'.join(_AT_WORK)})|(?P<tags>{_TAGS}+)"
    r"|(?P<isolate>[\u2066-\u2069])|(?P<one>.)(?P=one)*)",
    regex.V1 | regex.DOTALL,
)
_ANY = regex.compile(_INVISIBLE, regex.V1)
_TAKES_NO_ROOM = regex.compile(rf"[{_INVISIBLE}--\s]", regex.V1)
_RIGHT_TO_LEFT = regex.compile(r"[\p{L}&&[\p{bc=R}\p{bc=AL}]]", regex.V1)
_DIRECTION = re.compile("[\u2066-\u2069]|[\u200e\u200f\u061c]+")
_END_OF_ISOLATE = "\u2069"
# More than writing needs would be room for a message.
_MAX_MARKS_IN_A_ROW = 2
_MAX_NESTED_ISOLATES = 3
_NAME = re.compile(r"⟨(?:U\+|hidden text: )[^⟨⟩]*⟩")
_NOT_PLAIN = re.compile(r"[^\t\n -~]")


def spelled_out(text: str) -> str:
    """Names each, as in "B7⟨U+200B⟩", but leaves what emoji and scripts need. Twice is the same as once."""
    if not _NOT_PLAIN.search(text) or not _ANY.search(text):
        return text
    # A line keeps its ending, so that the \r of a \r\n is known for what it is.
    return "".join(map(_spelled_line, re.split(r"(?<=\n)", text)))


def names_in(text: str) -> list[str]:
    """The names that `spelled_out` gives, once each."""
    spelled = spelled_out(text)
    return list(dict.fromkeys(_NAME.findall(spelled))) if spelled != text else []


def without_invisible(text: str) -> str:
    """For comparing. Even those that a script needs go, because a reader may not see the difference."""
    return _TAKES_NO_ROOM.sub("", text) if _NOT_PLAIN.search(text) else text


def cut(text: str, length: int) -> str:
    """The start of the text, with no loose end of an emoji that would then be spelled out."""
    end = min(length, len(text))
    while end > 0 and _ANY.match(text, end - 1):
        end -= 1
    return text[:end]


def _spelled_line(line: str) -> str:
    directing = _directing(line) if _RIGHT_TO_LEFT.search(line) else set()

    def name(found: regex.Match[str]) -> str:
        run = found[0]
        if found["at_work"] or found.start() in directing:
            return run
        if found["tags"]:
            return f"⟨hidden text: {''.join(chr(ord(tag) - _TAG_OFFSET) for tag in run)}⟩"
        return f"⟨U+{ord(run[0]):04X}{f' ×{len(run)}' if len(run) > 1 else ''}⟩"

    return _FOUND.sub(name, line)


def _directing(line: str) -> set[int]:
    """The places of direction marks, and of isolates that are closed and hold something to see."""
    places: set[int] = set()
    opened: list[int] = []
    last_visible, read_up_to = -1, 0
    for found in _DIRECTION.finditer(line):
        if without_invisible(line[read_up_to : found.start()]):
            last_visible = found.start() - 1
        read_up_to = found.end()
        if found[0] == _END_OF_ISOLATE:
            if opened and (start := opened.pop()) < last_visible and len(opened) < _MAX_NESTED_ISOLATES:
                places |= {start, found.start()}
        elif found[0] >= "\u2066":
            opened.append(found.start())
        elif len(found[0]) <= _MAX_MARKS_IN_A_ROW:
            places.update(range(*found.span()))
    return places
