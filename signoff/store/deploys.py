"""Puts the playbooks in a process's folders in force, for all processes.

A new version comes into force at once. Going back to an earlier one, or removing a playbook, waits
until no process runs the version in force: an old process that restarts during a rollout undoes nothing.
"""

import uuid
from dataclasses import dataclass
from datetime import timedelta

import structlog

from signoff.cases.proposals import digest
from signoff.playbook import thresholds
from signoff.playbook.load import Playbook
from signoff.playbook.scopes import calls
from signoff.store import cases, events, policies
from signoff.store.database import Connection, Database, queries, to_json
from signoff.store.library import Library

log = structlog.get_logger()
sql = queries(__file__)

# A process that has not been heard of for this long is gone, and not just restarting.
GONE_AFTER = timedelta(minutes=1)


@dataclass(frozen=True)
class Change:
    """Without `old` it adds a playbook, and without `new` it removes one."""

    old: Playbook | None
    new: Playbook | None

    @property
    def name(self) -> str:
        return next(one.name for one in (self.new, self.old) if one)


class Deploy:
    def __init__(self, database: Database, library: Library) -> None:
        self._database, self._library, self._process = database, library, uuid.uuid4()
        self._waiting: list[Change] = []

    async def start(self) -> None:
        async with self._database.transaction() as connection:
            await self._lock(connection)
            await self._put_in_force(connection, self._changes())

    async def take_up(self, own: dict[str, Playbook]) -> None:
        """Only what has changed in its folders. Of the rest, another process may have a later version."""
        before = self._library.own
        changed = {name for name in {*own, *before} if own.get(name) is not before.get(name)}
        self._library.take_up(own)
        try:
            async with self._database.transaction() as connection:
                await self._lock(connection)
                await self._note(connection, stopped=False)
                changes = [change for change in self._changes() if change.name in changed]
                waiting = [change for change in self._waiting if change.name not in changed]
                await self._put_in_force(connection, [*changes, *self._still_wanted(waiting)])
                for name in sorted(changed.intersection(own)):
                    await _log(
                        connection,
                        own[name],
                        "playbook_reloaded",
                        hash=own[name].hash,
                        sha256=own[name].code.hashes,
                    )
        except BaseException:
            self._library.take_up(before)
            raise

    async def keep_up(self) -> None:
        await self._note(self._database, stopped=False)
        if not self._waiting:
            await self._library.refresh(self._database)
            return
        async with self._database.transaction() as connection:
            await self._lock(connection)
            await self._make(connection, self._still_wanted(self._waiting), heed_stopped=True)

    async def stop(self) -> None:
        await self._note(self._database, stopped=True)

    def _still_wanted(self, waiting: list[Change]) -> list[Change]:
        """A version that came into force since they were made is the later word."""
        return [change for change in waiting if change.old in self._library.installed.values()]

    async def _put_in_force(self, connection: Connection, changes: list[Change]) -> None:
        await self._make(connection, changes, heed_stopped=False)
        await self._note(connection, stopped=False)
        for change in self._waiting:
            log.warning(
                "another process runs the version in force, so it stays for now", playbook=change.name
            )

    async def _note(self, executor: Database | Connection, *, stopped: bool) -> None:
        library = self._library
        hashes = [*(one.hash for one in library.own.values()), *map(digest, library.loaded_tables.items())]
        await sql.note_process(executor, id=self._process, hashes=hashes, stopped=stopped, gone=GONE_AFTER)

    async def _lock(self, connection: Connection) -> None:
        await sql.lock(connection)
        await self._library.refresh(connection)

    def _changes(self) -> list[Change]:
        own, known, installed = self._library.own, self._library.known, self._library.installed
        # Of several with one prefix, the one that is installed is the one that was renamed.
        left = {one.spec.prefix: one for name, one in [*known.items(), *installed.items()] if name not in own}
        changes = [Change(known.get(name) or left.get(one.spec.prefix), one) for name, one in own.items()]
        kept = [change.old for change in changes]
        return [*changes, *(Change(one, None) for one in installed.values() if one not in kept)]

    async def _make(self, connection: Connection, changes: list[Change], *, heed_stopped: bool) -> None:
        running = (await sql.running(connection, heed_stopped=heed_stopped, gone=GONE_AFTER))["hashes"]
        waiting = []
        for change in changes:
            old, new = change.old, change.new
            installed = old and old.name in self._library.installed
            if old and installed and await self._undoes(connection, old, new) in running:
                waiting.append(change)
            elif new:
                await self._install(connection, old, new)
            elif old:
                await sql.remove(connection, playbook=old.name)
                await _log(connection, old, "playbook_removed")
        await self._library.refresh(connection)
        self._waiting = waiting

    async def _undoes(self, connection: Connection, old: Playbook, new: Playbook | None) -> str | None:
        """The hash of the playbook, or of its thresholds file, that the change would go back from."""
        if new is None:
            return old.hash
        table = self._library.loaded_tables[new.name]
        past = await sql.past(connection, playbook=new, thresholds=to_json(table))
        if new != old:
            return old.hash if past["had_version"] else None
        goes_back = past["had_file"] and past["last_file"] != table
        return digest([new.name, past["last_file"]]) if goes_back else None

    async def _install(self, connection: Connection, old: Playbook | None, new: Playbook) -> None:
        if old and old.name != new.name:
            await sql.lock_cases(connection)
            await sql.rename(connection, old=old.name, new=new.name)
            await _log(connection, new, "playbook_renamed", **{"from": old.name})
        if old and set(old.spec.key) != set(new.spec.key):
            await cases.rekey(connection, new)
        if new not in self._library.installed.values():
            await sql.store(connection, playbook=new)
            await sql.install(connection, playbook=new, same_review=not old or _review(old) == _review(new))
            await _log(
                connection, new, "playbook_installed", hash=new.hash, previous=old.hash if old else None
            )
        if new.spec.undo and any(call.python for _, call in calls(new.spec)):
            await sql.keep_code(connection, playbook=new.name, code=to_json(new.code.as_text()))
        sourced = thresholds.is_sourced(new.spec)
        await policies.set_source(connection, new.name, sourced=sourced)
        if not sourced:
            await policies.import_thresholds(connection, new, self._library.loaded_tables[new.name])


def _review(playbook: Playbook) -> object:
    """What open rounds take from the playbook as it is today."""
    review = playbook.spec.review
    return review.stages, review.override, review.escalate, review.auto_approve and playbook.spec


async def _log(connection: Connection, playbook: Playbook, kind: str, **data: object) -> None:
    log.info(kind, playbook=playbook.name, version=playbook.hash[:12])
    await events.add(connection, kind, playbook=playbook.name, data=data)
