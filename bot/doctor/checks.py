"""Runs every check that can be run. Nothing here migrates, or touches a case."""

import os
from contextlib import suppress

import psycopg

from bot.connect import connect_temporal, database_for, naming_database_faults, slack_for
from bot.doctor import slack
from bot.doctor.report import Problem, Report
from bot.loops.watcher import worker_polls
from bot.loops.webhooks import signer
from bot.settings import Settings, read_settings, usable_settings
from signoff.calls.connections import variables
from signoff.calls.errors import NotSent
from signoff.model.claude import Claude
from signoff.playbook.load import Playbook, load_all
from signoff.store import restores
from signoff.store.migrate import pending

OLDEST_POSTGRES = 15
MODEL_SECONDS = 30


async def examine() -> Report:
    report, settings = Report(), usable_settings()
    with report.checking("Settings", "Set them in the environment. docs/operating.md lists each.") as check:
        read_settings()
        check.found = "All that are required are set."
    playbooks = _playbooks(report, settings)
    await _database(report, settings)
    await _temporal(report, settings)
    async with slack_for(settings) as client:
        await slack.examine(report, client, settings, playbooks)
    await _models(report, settings, playbooks)
    return report


def _playbooks(report: Report, settings: Settings) -> list[Playbook]:
    playbooks = []
    with report.checking("Playbooks", "Check SIGNOFF_PLAYBOOKS, and run `signoff playbook check`.") as check:
        playbooks = list(load_all(settings.playbooks).values())
        if not playbooks:
            raise Problem("There are none.")
        check.found = ", ".join(playbook.name for playbook in playbooks)
    for playbook in playbooks:
        with report.checking(
            f"Connections of {playbook.name}", "Set them for every bot and worker."
        ) as check:
            names = variables(playbook.spec)
            if unset := [name for name in names if not os.environ.get(name, "").strip()]:
                raise Problem(f"Not set: {', '.join(unset)}.")
            _webhook_secrets(playbook)
            check.found = f"Set: {', '.join(names)}." if names else "It needs no variables."
    return playbooks


def _webhook_secrets(playbook: Playbook) -> None:
    try:
        for name in playbook.spec.webhooks:
            signer(playbook.spec.connections[name])
    except NotSent as error:
        raise Problem(error.message, 'Make one with: echo "whsec_$(openssl rand -base64 32)"') from None


async def _database(report: Report, settings: Settings) -> None:
    fix = "Start Postgres, and check DATABASE_URL and any SIGNOFF_DATABASE_PASSWORD_COMMAND."
    with report.checking("Database", fix) as check, naming_database_faults():
        if not settings.database_url.get_secret_value():
            raise Problem("DATABASE_URL is not set.")
        async with await database_for(settings).connect() as connection:
            major = connection.info.server_version // 10_000
            if major < OLDEST_POSTGRES:
                raise Problem(f"It is Postgres {major}.", f"Use Postgres {OLDEST_POSTGRES} or later.")
            current = False
            with suppress(psycopg.errors.UndefinedTable):
                current = not await pending(connection)
            if not current:
                raise Problem("It lacks this release's tables.", "Start `signoff serve`, which makes them.")
            if await restores.is_unreconciled(connection):
                raise Problem("It was restored, so all actions are held.", "Run `signoff reconcile`.")
            check.found = f"Postgres {major}, with every migration."


async def _temporal(report: Report, settings: Settings) -> None:
    client = None
    fix = "Start Temporal, and check TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE and any API key or TLS setting."
    with report.checking("Temporal", fix) as check:
        client = await connect_temporal(settings)
        check.found = f"The namespace {client.namespace} answers."
    if client is None:
        report.skip("Workers", "This needs Temporal.")
        return
    with report.checking("Workers", "Start `signoff serve` with the same SIGNOFF_TASK_QUEUE.") as check:
        if not await worker_polls(client, settings.task_queue):
            raise Problem(f"None has polled the task queue {settings.task_queue} lately.")
        check.found = f"One has polled the task queue {settings.task_queue} lately."


async def _models(report: Report, settings: Settings, playbooks: list[Playbook]) -> None:
    names = sorted({playbook.spec.model.name for playbook in playbooks if playbook.spec.model})
    if settings.anthropic_api_key is None or not names:
        report.skip("Model", "Cards say “rules only”: ANTHROPIC_API_KEY is not set, or no playbook uses it.")
        return
    key = settings.anthropic_api_key.get_secret_value()
    claude = Claude(api_key=key, base_url=settings.anthropic_base_url)
    fix = "Check ANTHROPIC_API_KEY, the account's credit and the playbook's model.name."
    for name in names:
        with report.checking(f"Model {name}", fix) as check:
            request = {"model": name, "max_tokens": 16, "messages": [{"role": "user", "content": "Say OK."}]}
            await claude.ask(request, MODEL_SECONDS)
            check.found = "It answers."
    await claude.close()
