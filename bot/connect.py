"""Opens the connections that the bot and the worker need, and names the one that fails."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psycopg
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.envconfig import ClientConfig

from activities.playbook.load import load_all
from activities.slack import client as slack_client
from activities.slack.client import SlackError
from activities.slack.directory import Directory
from activities.store.cases import Cases
from activities.store.database import Database
from activities.store.library import Library
from activities.store.migrate import migrate
from bot.operations.signoff import Signoff
from bot.settings import Settings, SettingsError

CONNECTIONS = 10


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[Signoff]:
    library = Library(load_all(settings.playbooks))
    database = Database(settings.database_url.get_secret_value(), CONNECTIONS)
    try:
        await migrate(database)
    except psycopg.OperationalError as error:
        raise SettingsError(f"DATABASE_URL: {error}") from None
    except psycopg.ProgrammingError as error:
        # The parser's own message can quote the password.
        problem = error.diag.message_primary or "it is not a Postgres connection string"
        raise SettingsError(f"DATABASE_URL: {problem}") from None
    temporal = await _connect_temporal(settings)
    api_url = settings.slack_api_url.rstrip("/") + "/"
    async with database, slack_client.connect(settings.slack_bot_token.get_secret_value(), api_url) as slack:
        await library.install(database)
        directory = Directory(slack, database)
        try:
            await directory.identity()
        except SlackError as error:
            if not error.transient:
                raise SettingsError(f"SLACK_BOT_TOKEN: Slack answers {error.code}.") from None
        signoff = Signoff(settings, database, library, Cases(database, library), temporal, slack, directory)
        try:
            yield signoff
        finally:
            await signoff.drain(seconds=5)


async def _connect_temporal(settings: Settings) -> Client:
    config = ClientConfig.load_client_connect_config()
    config["target_host"] = settings.temporal_address or config.get("target_host") or "localhost:7233"
    try:
        return await Client.connect(**config, data_converter=pydantic_data_converter)
    except RuntimeError:
        raise SettingsError(
            f"TEMPORAL_ADDRESS: no Temporal server answers at {config['target_host']}."
        ) from None
