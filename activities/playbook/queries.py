"""The `:name` parameters of a playbook's SQL."""

import re

# Strings, quoted names, comments and casts come first, so that a colon inside them is left alone.
_TOKEN = re.compile(
    r"""'[^']*' | "[^"]*" | --[^\n]* | /\*.*?\*/ | \$(?P<tag>\w*)\$.*?\$(?P=tag)\$ | ::
        | :(?P<name>[A-Za-z_]\w*)""",
    re.VERBOSE | re.DOTALL,
)


def parameters(query: str) -> set[str]:
    return {token["name"] for token in _TOKEN.finditer(query) if token["name"]}


def for_psycopg(query: str) -> str:
    return _TOKEN.sub(
        lambda token: f"%({token['name']})s" if token["name"] else token[0], query.replace("%", "%%")
    )
