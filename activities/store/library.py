"""The installed playbooks, the older versions that cases pin, and each version of the thresholds."""

from pathlib import Path

from activities.playbook import load, thresholds
from activities.playbook.load import Playbook
from activities.playbook.thresholds import Table
from activities.store import sources
from activities.store.database import Connection, Database, Executor, queries, to_json

sql = queries(__file__)


class Library:
    def __init__(self, installed: dict[str, Playbook]) -> None:
        self.installed = installed
        self._by_hash = {playbook.hash: playbook for playbook in installed.values()}
        self.files_at_start = {name: thresholds.read_table(playbook) for name, playbook in installed.items()}
        self._tables: dict[str, tuple[int, Table]] = {}

    async def install(self, database: Database) -> None:
        for playbook in self.installed.values():
            await sql.install(database, playbook=playbook)
            sourced = thresholds.is_sourced(playbook.spec)
            await sources.install(database, playbook.name, sourced=sourced)
            if not sourced:
                await import_thresholds(database, playbook, self.files_at_start[playbook.name])

    async def pinned(self, executor: Executor, hash: str) -> Playbook:
        if hash not in self._by_hash:
            row = await sql.playbook(executor, hash=hash)
            # The YAML and the prompt are the case's own. Python tools are today's.
            today = self.installed.get(row["name"])
            folder = today.folder if today else Path("/removed-playbooks", row["name"])
            self._by_hash[hash] = load.parse(row["name"], row["source"], row["prompt"], folder)
        return self._by_hash[hash]

    async def thresholds(self, executor: Executor, playbook: str, version: int) -> Table:
        if version == 0:
            return {}  # Its source has not been read yet.
        cached = self._tables.get(playbook)
        if cached is None or cached[0] != version:
            row = await sql.policy(executor, playbook=playbook, version=version)
            cached = self._tables[playbook] = (version, row["thresholds"])
        return cached[1]


async def import_thresholds(database: Database, playbook: Playbook, table: Table) -> None:
    """Makes a new version when the playbook's own thresholds differ from those last imported."""
    async with database.transaction() as connection:
        if await sql.note_file(connection, playbook=playbook.name, thresholds=to_json(table)):
            await add_policy(connection, playbook.name, table, "playbook", "Read from the playbook's folder")


async def add_policy(connection: Connection, playbook: str, table: Table, author: str, reason: str) -> int:
    row = await sql.add_policy(
        connection, playbook=playbook, thresholds=to_json(table), author=author, reason=reason
    )
    return int(row["version"])
