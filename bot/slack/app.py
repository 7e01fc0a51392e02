"""The Bolt app: which payload goes to which handler."""

import re
from typing import Any

import structlog
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bot.operations.signoff import Signoff
from bot.slack import admin, away, decisions, desk, events, requests, slash, status
from bot.slack.interaction import listener

log = structlog.get_logger()
ANYTHING = re.compile("")


def build_app(signoff: Signoff) -> AsyncApp:
    secret = signoff.settings.slack_signing_secret

    async def authorize() -> AuthorizeResult:
        # Signoff is installed in one workspace, whichever team a payload names.
        identity = await signoff.directory.identity()
        return AuthorizeResult(
            enterprise_id=identity.get("enterprise_id"),
            team_id=identity["team_id"],
            bot_id=identity["bot_id"],
            bot_user_id=identity["user_id"],
            bot_token=signoff.slack.token,
        )

    app = AsyncApp(
        name="signoff",
        client=signoff.slack,
        authorize=authorize,
        signing_secret=secret.get_secret_value() if secret else None,
        request_verification_enabled=secret is not None,
        # Otherwise Bolt acknowledges an event before it is stored, and a crash loses it.
        process_before_response=True,
        # Or a deleted card would go unnoticed, because the message was the bot's own.
        ignoring_self_events_enabled=False,
    )
    for module in (decisions, desk, requests, status, away, admin):
        for action_id, handler in module.ACTIONS.items():
            app.action(action_id)(listener(signoff, handler))
        for callback_id, handler in module.FORMS.items():
            app.view(callback_id)(listener(signoff, handler))
    app.command(ANYTHING, matchers=[_has_a_sender])(listener(signoff, slash.run))

    @app.event(ANYTHING)
    async def on_event(event: dict[str, Any], body: dict[str, Any]) -> None:
        await events.handle(signoff, event, in_shared_channel=bool(body.get("is_ext_shared_channel")))

    # Last, for the commands, buttons and forms that are none of ours: Slack wants each acknowledged.
    @app.command(ANYTHING)
    @app.action(ANYTHING)
    @app.view(ANYTHING)
    @app.view_closed(ANYTHING)
    async def ignore(ack: AsyncAck) -> None:
        await ack()

    @app.error
    async def on_error(error: Exception) -> None:
        log.error("a payload from Slack failed", exc_info=(type(error), error, error.__traceback__))

    return app


async def _has_a_sender(body: dict[str, Any]) -> bool:
    return bool(body.get("user_id"))
