"""A connection's settings come from the environment, and its secrets go nowhere else."""

import os
import re
from collections.abc import Callable
from urllib.parse import quote, unquote

from activities.calls.errors import NotSent
from activities.playbook.schema import Spec

# Replacing anything shorter would garble ordinary words in results.
MIN_SECRET_LENGTH = 6
_PASSWORD = re.compile(r"://[^/@:]*:([^/]+)@|\bpassword\s*=\s*(?:'([^']+)'|([^\s&]+))")


def setting(variable: str) -> str:
    if value := os.environ.get(variable, "").strip():
        return value
    raise NotSent(f"The environment variable {variable} is not set.")


def redactor(spec: Spec) -> Callable[[str], str]:
    """A function that removes the playbook's tokens and passwords from text."""
    secrets = set()
    for connection in spec.connections.values():
        secrets.add(os.environ.get(connection.token_env or "", "").strip())
        secrets |= {"".join(found) for found in _PASSWORD.findall(os.environ.get(connection.url_env, ""))}
    forms = {form for secret in secrets for form in (secret, unquote(secret), quote(secret, safe=""))}
    longest_first = sorted((form for form in forms if len(form) >= MIN_SECRET_LENGTH), key=len, reverse=True)

    def redact(text: str) -> str:
        for secret in longest_first:
            text = text.replace(secret, "[redacted]")
        return text

    return redact
