"""What the sample destinations share: a Postgres schema, a bearer token and JSON errors."""

import hmac
import logging
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

import aiosql
import psycopg
from aiohttp import web
from aiohttp.typedefs import Handler
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool
from pydantic import ValidationError

Connection = psycopg.AsyncConnection[DictRow]
Pool = AsyncConnectionPool[Connection]
Endpoint = Callable[[web.Request, Connection], Awaitable[web.Response]]

POOL = web.AppKey[Pool]("pool")
_MAX_KEY_LENGTH = 200


class Refused(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def queries(path: Path) -> Any:
    return aiosql.from_path(path, "apsycopg", encoding="utf-8")


def idempotency_key(request: web.Request) -> str:
    key = request.headers.get("Idempotency-Key", "")
    if not 0 < len(key) <= _MAX_KEY_LENGTH:
        raise Refused(400, f"Send an Idempotency-Key header of at most {_MAX_KEY_LENGTH} characters.")
    return key


def found(row: DictRow | None, what: str) -> DictRow:
    if row is None:
        raise Refused(404, f"There is no such {what}.")
    return row


def application(schema: str, setup: list[Path], endpoints: dict[str, Endpoint]) -> web.Application:
    """`setup` runs when the schema is new. An endpoint, keyed like "GET /loans", is one transaction."""

    async def database(app: web.Application) -> AsyncIterator[None]:
        async with Pool(
            os.environ["DATABASE_URL"],
            min_size=1,
            max_size=8,
            timeout=5,
            check=Pool.check_connection,
            kwargs={"row_factory": dict_row, "options": f"-c search_path={schema}"},
        ) as app[POOL]:
            async with app[POOL].connection() as db:
                await _set_up(db, schema, setup)
            yield

    app = web.Application(middlewares=[_guard])
    app.cleanup_ctx.append(database)
    app.router.add_get("/healthz", _healthz)
    for route, endpoint in endpoints.items():
        method, path = route.split()
        app.router.add_route(method, path, _in_transaction(endpoint))
    return app


def serve(app: web.Application) -> None:
    if not os.environ.get("TOKEN"):
        raise SystemExit("Set TOKEN to the bearer token that callers must send.")
    logging.basicConfig(level=logging.INFO)
    web.run_app(app, host="127.0.0.1", port=int(os.environ["PORT"]), shutdown_timeout=2, print=None)


async def _set_up(db: Connection, schema: str, scripts: list[Path]) -> None:
    sql = queries(Path(__file__).with_suffix(".sql"))
    await sql.lock_schema(db, schema=schema)
    if not await sql.find_schema(db, schema=schema):
        for script in scripts:
            await db.execute(script.read_bytes())


def _in_transaction(endpoint: Endpoint) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        await request.read()  # A slow caller must not hold a connection.
        async with request.app[POOL].connection() as db:
            return await endpoint(request, db)

    return handle


async def _healthz(request: web.Request) -> web.Response:
    return web.json_response({"ok": True})


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    given = request.headers.get("Authorization", "").encode(errors="replace")
    try:
        if request.path != "/healthz" and not hmac.compare_digest(
            given, f"Bearer {os.environ['TOKEN']}".encode()
        ):
            raise Refused(401, "Send the bearer token.")
        return await handler(request)
    except Refused as refusal:
        status, reason = refusal.status, str(refusal)
    except ValidationError as invalid:
        problem = invalid.errors()[0]
        status, reason = 400, f"{'.'.join(map(str, problem['loc'])) or 'body'}: {problem['msg']}"
    except psycopg.DataError as invalid:
        status, reason = 400, str(invalid)
    except psycopg.OperationalError:
        status, reason = 503, "The database is not available."
    return web.json_response({"error": reason}, status=status)
