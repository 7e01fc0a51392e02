"""A connection's settings come from the environment, and its secrets go nowhere else."""

import os
import re
from collections.abc import Callable, Iterable
from urllib.parse import quote, unquote

from yarl import URL

from signoff.calls.errors import NotSent
from signoff.playbook.schema import Spec

# Replacing anything shorter would garble ordinary words in results.
MIN_SECRET_LENGTH = 6
_PASSWORD = re.compile(r"://[^/@:]*:([^/]+)@|\bpassword\s*=\s*(?:'([^']+)'|([^\s&]+))")
_KEY_IN_QUERY = re.compile(r"[?&][\w-]*(?:key|token|secret)=([^&#]+)", re.IGNORECASE)
_SECRET_NAME = re.compile(r"(TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|(API|ACCESS|SECRET|PRIVATE)_?KEY)$")

Redact = Callable[[str], str]


def setting(variable: str | None) -> str:
    if value := os.environ.get(variable or "", "").strip():
        return value
    raise NotSent(f"The environment variable {variable} is not set.")


def variables(spec: Spec) -> list[str]:
    """The environment variables that the playbook names."""
    named = [name for one in spec.connections.values() for name in one.variables]
    return list(dict.fromkeys([*named, *(one.secret_env for one in spec.triggers.values()), *spec.secrets]))


def unset_variables(spec: Spec) -> list[str]:
    return [name for name in variables(spec) if not os.environ.get(name, "").strip()]


def url_setting(variable: str | None) -> URL:
    try:
        url = URL(setting(variable))
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or url.query_string or url.fragment:
        raise NotSent(f"{variable} is not an http or https URL without a query.")
    return url


def secret_redactor(spec: Spec) -> Redact:
    """A function that removes secrets from text: the playbook's, and any that its Python could read."""
    declared = {name for one in spec.connections.values() for name in one.secret_variables}
    declared |= {*spec.secrets, *(one.secret_env for one in spec.triggers.values())}
    secrets = set()
    for name, value in os.environ.items():
        if name in declared or _SECRET_NAME.search(name):
            secrets.add(value.strip())
        secrets |= {"".join(found) for found in _PASSWORD.findall(value)} | set(_KEY_IN_QUERY.findall(value))
    return redactor_of(secrets)


def redactor_of(secrets: Iterable[str]) -> Redact:
    forms = {
        form
        for secret in secrets
        for form in (secret, unquote(secret), quote(secret, safe=""), repr(secret)[1:-1])
    }
    longest_first = sorted((form for form in forms if len(form) >= MIN_SECRET_LENGTH), key=len, reverse=True)

    def redact(text: str) -> str:
        for secret in longest_first:
            text = text.replace(secret, "[redacted]")
        return text

    return redact
