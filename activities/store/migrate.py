"""Applies the numbered SQL files. The lock dies with its connection, so a killed process leaves none."""

from pathlib import Path

from activities.store.database import Database, queries

sql = queries(__file__)
MIGRATIONS = Path(__file__).parent / "migrations"


async def migrate(database: Database) -> None:
    async with await database.connect() as connection, connection.transaction():
        await sql.lock(connection)
        applied = {row["name"] async for row in sql.applied(connection)}
        for path in sorted(MIGRATIONS.glob("*.sql")):
            if path.name not in applied:
                await connection.execute(path.read_bytes())
                await sql.record(connection, name=path.name)
