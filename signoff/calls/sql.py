"""Read-only, parameterised Postgres queries."""

from collections.abc import Mapping

import psycopg
from psycopg.rows import dict_row
from psycopg.types.json import Jsonb
from psycopg_pool import AsyncNullConnectionPool

from signoff.calls.connections import setting
from signoff.calls.errors import CallError, NotFound, NotSent
from signoff.playbook import queries
from signoff.playbook.calls import Call
from signoff.playbook.connections import Connection
from signoff.playbook.values import Json, NotPlain

MAX_ROWS = 1000
POOL_SIZE = 5


class Databases:
    """One pool for each URL, made at first use."""

    def __init__(self) -> None:
        self._pools: dict[str, AsyncNullConnectionPool] = {}

    async def close(self) -> None:
        for pool in self._pools.values():
            await pool.close()

    async def query(self, connection: Connection, call: Call, arguments: Mapping[str, Json]) -> object:
        try:
            rows = await self._fetch(connection, call, arguments)
        except psycopg.Error as error:
            # Only the server's own one-line message: the rest can name hosts and users.
            reason = error.diag.message_primary
            transient = isinstance(error, psycopg.OperationalError)
            fallback = "the database can't be reached" if transient else str(error)
            raise CallError(f"{call.sql}: {reason or fallback}.", permanent=not transient) from None
        if call.rows:
            if len(rows) > MAX_ROWS:
                raise NotPlain(f"it has over {MAX_ROWS:,} rows")
            return rows
        if not rows:
            raise NotFound(f"{call.sql} has no such row.")
        if len(rows) > 1:
            raise NotPlain("it has several rows where one is expected")
        return rows[0]

    async def _fetch(
        self, connection: Connection, call: Call, arguments: Mapping[str, Json]
    ) -> list[dict[str, object]]:
        values = {
            name: Jsonb(value) if isinstance(value, dict) else value for name, value in arguments.items()
        }
        seconds = call.timeout.total_seconds()
        pool = await self._pool(connection)
        async with pool.connection(timeout=seconds) as database:
            await database.execute("set transaction read only")
            await database.execute("select set_config('statement_timeout', %s, true)", [f"{seconds}s"])
            # A named cursor takes a single SELECT, and leaves surplus rows on the server.
            async with database.cursor("signoff", row_factory=dict_row) as cursor:
                await cursor.execute(queries.for_psycopg(call.query), values)
                return await cursor.fetchmany(MAX_ROWS + 1 if call.rows else 2)

    async def _pool(self, connection: Connection) -> AsyncNullConnectionPool:
        url = setting(connection.url_env)
        if url not in self._pools:
            try:
                psycopg.conninfo.conninfo_to_dict(url)
            except psycopg.ProgrammingError:
                raise NotSent(f"{connection.url_env} is not a Postgres URL.") from None
            # This kind keeps no idle connection to go stale, and reports a failure to connect at once.
            self._pools[url] = AsyncNullConnectionPool(url, max_size=POOL_SIZE, open=False)
        await self._pools[url].open()
        return self._pools[url]
