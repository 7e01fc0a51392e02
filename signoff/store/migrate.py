"""Applies the numbered migrations. The lock dies with its connection, so a killed process leaves none.

A migration leaves the release before it working, so that both can run during an upgrade. One that
can't is named `NNNN_name.breaking.sql`, and the releases that lack it refuse the database.
"""

import importlib
from pathlib import Path

from signoff.store.database import Connection, Database, queries

sql = queries(__file__)
MIGRATIONS = Path(__file__).parent / "migrations"


class ReleaseTooOld(Exception):
    pass


async def migrate(database: Database) -> None:
    async with await database.connect() as connection, connection.transaction():
        await sql.lock(connection)
        for path in await pending(connection):
            if path.suffix == ".py":
                await importlib.import_module(f"{__package__}.migrations.{path.stem}").run(connection)
            else:
                await connection.execute(path.read_bytes())
            await sql.record(connection, name=path.name)


async def pending(connection: Connection) -> list[Path]:
    """The migrations that the database lacks. Raises ReleaseTooOld."""
    known = {path.name: path for path in sorted(MIGRATIONS.glob("[0-9]*"))}
    applied = {row["name"] async for row in sql.applied(connection)}
    for name in sorted(applied - known.keys()):
        if name.endswith(".breaking.sql"):
            raise ReleaseTooOld(f"a newer release applied {name}, which this one can't run on. Upgrade it.")
    return [path for name, path in known.items() if name not in applied]
