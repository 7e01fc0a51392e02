"""The `:name` parameters of a playbook's SQL."""

import re

# Strings, quoted names, comments and casts come first, so that a colon inside them is left alone.
_TOKEN = re.compile(
    r"""'[^']*' | "[^"]*" | --[^\n]* | /\*.*?\*/ | \$(?P<tag>\w*)\$.*?\$(?P=tag)\$ | ::
        | :(?P<name>[A-Za-z_]\w*)""",
    re.VERBOSE | re.DOTALL,
)
_WRITE = re.compile(
    r"(?i)(?:^|;)\s*(?:insert|update|delete|merge|truncate|create|alter|drop|grant|revoke)\b"
    r"|[()]\s*(?:insert\s+into|delete\s+from|merge\s+into|update\s[^()]*\sset)\b"
)


def writes(query: str) -> bool:
    """Only what is plain to see. The read-only transaction stops the rest."""
    return bool(_WRITE.search(_TOKEN.sub(" ", query)))


def parameters(query: str) -> set[str]:
    return {token["name"] for token in _TOKEN.finditer(query) if token["name"]}


def for_psycopg(query: str) -> str:
    return _TOKEN.sub(
        lambda token: f"%({token['name']})s" if token["name"] else token[0], query.replace("%", "%%")
    )
