"""Delivers until it has worked: commands to their workflows, and signed webhooks to their addresses."""

import asyncio
from collections.abc import Awaitable, Iterable
from datetime import timedelta

import aiohttp
import structlog
from standardwebhooks import Webhook as Signer
from standardwebhooks.webhooks import EmptyWebhookSecretError

from bot.services import access
from bot.services.commands import deliver
from bot.services.context import Signoff
from bot.slack.views import notices
from signoff.calls.connections import setting
from signoff.calls.errors import NotSent
from signoff.calls.http import open_session
from signoff.cases import outcomes
from signoff.cases.casefile import CaseFile, answer_message
from signoff.cases.messages import Kind, Webhook
from signoff.playbook.connections import Connection
from signoff.store import events, outbox
from signoff.store.clock import clock

log = structlog.get_logger()
BATCH = 50
# After this long, silence would look like a lost click.
REASSURE_AFTER = timedelta(seconds=10)
TIMEOUT = aiohttp.ClientTimeout(total=10)
# The waits of `backoff.WEBHOOK` make this a day.
MAX_ATTEMPTS = 32


async def relay_commands(signoff: Signoff) -> None:
    due = await outbox.take_commands(signoff.database, BATCH)
    late = [one for one in due if one.reply_to and one.received_at < clock() - REASSURE_AFTER]
    if late:
        await outbox.add(signoff.database, [answer_message(command, "waiting") for command in late])
    await _finish_all(deliver(signoff, command) for command in due)


async def send_webhooks(signoff: Signoff) -> None:
    while due := await outbox.take_webhooks(signoff.database, BATCH):
        async with open_session() as session:
            await _finish_all(_attempt(signoff, session, webhook) for webhook in due)


async def _finish_all(attempts: Iterable[Awaitable[object]]) -> None:
    for result in await asyncio.gather(*attempts, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result


async def _attempt(signoff: Signoff, session: aiohttp.ClientSession, webhook: Webhook) -> None:
    file = await signoff.cases.read(webhook.case_id)
    problem = await _post(session, file, webhook) if await _still_wanted(signoff, file, webhook) else None
    if problem is None:
        await outbox.remove_webhook(signoff.database, webhook.id)
        return
    log.warning("webhook not delivered", case=file.case.number, webhook=webhook.id, problem=problem)
    if webhook.attempts >= MAX_ATTEMPTS:
        await _give_up(signoff, file, webhook, problem)


async def _still_wanted(signoff: Signoff, file: CaseFile, webhook: Webhook) -> bool:
    """Permission to act must not arrive after it has been used, or has lapsed."""
    now = outcomes.outcome(file)
    spent = webhook.outcome == "approved" and (now.outcome, now.round) != ("approved", webhook.round)
    return not spent and webhook.connection in file.today.spec.webhooks


def signer(connection: Connection) -> Signer:
    try:
        return Signer(setting(connection.token_env))
    except (ValueError, EmptyWebhookSecretError):
        raise NotSent(f"{connection.token_env} is not whsec_ followed by base64.") from None


async def _post(session: aiohttp.ClientSession, file: CaseFile, webhook: Webhook) -> str | None:
    """What went wrong, in words that quote neither the address nor the secret."""
    connection, now = file.today.spec.connections[webhook.connection], clock()
    try:
        url, signature = setting(connection.url_env), signer(connection).sign(webhook.id, now, webhook.body)
    except NotSent as error:
        return str(error)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": webhook.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signature,
    }
    try:
        async with session.post(
            url, data=webhook.body.encode(), headers=headers, allow_redirects=False, timeout=TIMEOUT
        ) as response:
            return None if 200 <= response.status < 300 else f"It answers {response.status}."
    except (aiohttp.ClientError, TimeoutError, ValueError):
        return f"Nothing answers at {connection.url_env}."


async def _give_up(signoff: Signoff, file: CaseFile, webhook: Webhook, problem: str) -> None:
    case = file.case
    text, blocks = notices.webhook_given_up(case.number, webhook.outcome, webhook.connection, problem)
    notice = {"text": text, "blocks": blocks}
    messages = await access.to_admins(signoff, Kind.WEBHOOK_GIVEN_UP, webhook.id, notice)
    data = {"webhook_id": webhook.id, "connection": webhook.connection, "outcome": webhook.outcome}
    async with signoff.database.transaction() as connection:
        await outbox.remove_webhook(connection, webhook.id)
        await outbox.add(connection, messages)
        await events.add(
            connection, Kind.WEBHOOK_GIVEN_UP, case_id=case.id, playbook=case.playbook, data=data
        )
