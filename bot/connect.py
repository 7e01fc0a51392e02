"""Opens the connections that the bot and the worker need, and names the one that fails."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import NoReturn

import psycopg
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.envconfig import ClientConfig

from activities.playbook.load import load_all
from activities.slack import client as slack_client
from activities.slack.client import SlackError
from activities.slack.directory import Directory
from activities.store import governance
from activities.store.cases import Cases
from activities.store.database import Database
from activities.store.library import Library
from activities.store.migrate import migrate
from bot.operations.signoff import Signoff
from bot.settings import Settings, SettingsError

CONNECTIONS = 10


class NoSlackToken(SlackError):
    """Transient, so that no caller takes it for Slack saying that a group has no members."""

    @property
    def transient(self) -> bool:
        return True


class _NoDirectory(Directory):
    async def _fetch(self, kind: str, name: str) -> NoReturn:
        raise NoSlackToken("no_token")


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[Signoff]:
    library = Library(load_all(settings.playbooks))
    database = Database(settings.database_url.get_secret_value(), CONNECTIONS)
    with _naming_database_faults():
        await migrate(database)
    async with _opened(settings, database, library, await _connect_temporal(settings)) as signoff:
        await library.install(database)
        hashes = {name: playbook.hash for name, playbook in library.installed.items()}
        await governance.record_installation(database, hashes, settings.task_queue, settings.stuck_after)
        try:
            await signoff.directory.identity()
        except SlackError as error:
            if not error.transient:
                raise SettingsError(f"SLACK_BOT_TOKEN: Slack answers {error.code}.") from None
        yield signoff


@asynccontextmanager
async def connect_operator(settings: Settings, *, needs_temporal: bool) -> AsyncIterator[Signoff]:
    """For the CLI. It takes what `serve` last recorded, and migrates and imports nothing."""
    database, library = Database(settings.database_url.get_secret_value(), 2), Library({})
    with _naming_database_faults():
        async with await database.connect() as connection:
            installation = None
            with suppress(psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn):
                installation = await governance.installation(connection)
            if installation is None:
                raise SettingsError("DATABASE_URL: Signoff is not set up there. Run `signoff serve` first.")
            for hash in installation.hashes:
                playbook = await library.pinned(connection, hash)
                library.installed[playbook.name] = playbook
    settings = settings.model_copy(update=installation.model_dump(include={"task_queue", "stuck_after"}))
    temporal = await _connect_temporal(settings, lazy=not needs_temporal)
    async with _opened(settings, database, library, temporal) as signoff:
        yield signoff


@asynccontextmanager
async def _opened(
    settings: Settings, database: Database, library: Library, temporal: Client
) -> AsyncIterator[Signoff]:
    token, api_url = settings.slack_bot_token.get_secret_value(), settings.slack_api_url.rstrip("/") + "/"
    async with database, slack_client.connect(token, api_url) as slack:
        directory = (Directory if token else _NoDirectory)(slack, database)
        signoff = Signoff(settings, database, library, Cases(database, library), temporal, slack, directory)
        try:
            yield signoff
        finally:
            await signoff.drain(seconds=5)


@contextmanager
def _naming_database_faults() -> Iterator[None]:
    try:
        yield
    except psycopg.OperationalError as error:
        raise SettingsError(f"DATABASE_URL: {error}") from None
    except psycopg.ProgrammingError as error:
        # The parser's own message can quote the password.
        problem = error.diag.message_primary or "it is not a Postgres connection string"
        raise SettingsError(f"DATABASE_URL: {problem}") from None


async def _connect_temporal(settings: Settings, *, lazy: bool = False) -> Client:
    config = ClientConfig.load_client_connect_config()
    config["target_host"] = settings.temporal_address or config.get("target_host") or "localhost:7233"
    try:
        return await Client.connect(**config, lazy=lazy, data_converter=pydantic_data_converter)
    except RuntimeError:
        raise SettingsError(
            f"TEMPORAL_ADDRESS: no Temporal server answers at {config['target_host']}."
        ) from None
