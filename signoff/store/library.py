"""Loads and caches playbooks: those in force, the older versions that cases use, and their thresholds."""

from dataclasses import replace
from pathlib import Path

from signoff.playbook import load, thresholds
from signoff.playbook.code import Code
from signoff.playbook.load import Playbook
from signoff.playbook.thresholds import Table
from signoff.store.database import Executor, queries

sql = queries(__file__)


class Library:
    """`own` is what this process's folders hold. Postgres says what is in force, as of the last `refresh`."""

    def __init__(self, own: dict[str, Playbook]) -> None:
        self.own: dict[str, Playbook] = {}
        # Each one's thresholds, as its folder had them when it was loaded.
        self.loaded_tables: dict[str, Table] = {}
        self.installed: dict[str, Playbook] = {}
        # Also the removed ones that have open cases, and then all that there have been.
        self.in_use: dict[str, Playbook] = {}
        self.known: dict[str, Playbook] = {}
        self._tables: dict[str, tuple[int, Table]] = {}
        self.take_up(own)

    def take_up(self, own: dict[str, Playbook]) -> None:
        self.loaded_tables = {
            name: self.loaded_tables[name] if one is self.own.get(name) else thresholds.read_table(one)
            for name, one in own.items()
        }
        # Older versions are read again, and so get the new Python.
        self.own, self._by_hash = own, {playbook.hash: playbook for playbook in own.values()}

    async def refresh(self, executor: Executor) -> None:
        states = [row async for row in sql.in_force(executor)]
        known = {row["playbook"]: await self.pinned(executor, row["installed_hash"]) for row in states}
        self.known = known
        self.in_use = {row["playbook"]: known[row["playbook"]] for row in states if row["in_use"]}
        self.installed = {row["playbook"]: known[row["playbook"]] for row in states if not row["removed"]}

    def names_sharing_keys(self, name: str) -> list[str]:
        """The prefix identifies a playbook, so a removed one that had it was the same."""
        prefix = name in self.known and self.known[name].spec.prefix
        return list({name, *(other for other, one in self.known.items() if one.spec.prefix == prefix)})

    async def pinned(self, executor: Executor, hash: str) -> Playbook:
        if hash not in self._by_hash:
            row = await sql.playbook(executor, hash=hash)
            name = row["name"]
            stored = load.parse(name, row["source"], row["prompt"], Path("/removed-playbooks", name))
            # The YAML and the prompt are the version's own. Python tools are this process's.
            same = (one for one in self.own.values() if one.spec.prefix == stored.spec.prefix)
            own = next(same, self.own.get(name))
            kept = Code.from_text(row["code"]) if row["code"] and not own else stored.code
            self._by_hash[hash] = replace(stored, code=own.code if own else kept)
        return self._by_hash[hash]

    async def thresholds(self, executor: Executor, playbook: str, version: int) -> Table:
        if version == 0:
            return {}  # Its source has not been read yet.
        cached = self._tables.get(playbook)
        if cached is None or cached[0] != version:
            row = await sql.policy(executor, playbook=playbook, version=version)
            cached = self._tables[playbook] = (version, row["thresholds"])
        return cached[1]
