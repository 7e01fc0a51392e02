"""Checks the signature of a vendor's webhook. Each kind is an HMAC-SHA256 that covers the whole body."""

import hmac
from collections.abc import Callable, Mapping

from standardwebhooks import Webhook, WebhookVerificationError
from standardwebhooks.webhooks import EmptyWebhookSecretError

from signoff.playbook.triggers import Signature
from signoff.store.clock import clock

# As in Stripe's libraries, and in that of Standard Webhooks.
TOLERANCE_SECONDS = 300


def _matches(secret: str, signed: bytes, offered: str) -> bool:
    expected = hmac.new(secret.encode(), signed, "sha256").hexdigest()
    return offered.isascii() and hmac.compare_digest(expected, offered)


def _github(secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    return _matches(secret, body, headers.get("X-Hub-Signature-256", "").removeprefix("sha256="))


def _stripe(secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    """While a secret is being rolled, there is a signature for each."""
    entries = [
        entry.strip().partition("=")[::2] for entry in headers.get("Stripe-Signature", "").split(",")[:10]
    ]
    sent_at = int(dict(entries).get("t", "0"))
    return abs(int(clock().timestamp()) - sent_at) <= TOLERANCE_SECONDS and any(
        name == "v1" and _matches(secret, b"%d.%s" % (sent_at, body), value) for name, value in entries
    )


def _standard_webhooks(secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    Webhook(secret).verify(body, dict(headers), json_parse=False)
    return True


_CHECKS: dict[Signature, Callable[[str, Mapping[str, str], bytes], bool]] = {
    "github": _github,
    "stripe": _stripe,
    "standard_webhooks": _standard_webhooks,
}


def is_signed(kind: Signature, secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    try:
        return _CHECKS[kind](secret, headers, body)
    except (ValueError, EmptyWebhookSecretError, WebhookVerificationError):
        return False
