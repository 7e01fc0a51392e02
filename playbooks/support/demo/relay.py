"""Tells Signoff about stored events: at least once, and in order for each ticket."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import aiohttp
import psycopg
from aiohttp import web
from psycopg.rows import DictRow

from demo.sample import POOL, Pool, queries

PAUSE_SECONDS = 0.25
sql = queries(Path(__file__).with_name("queries.sql"))
log = logging.getLogger("relay")


async def relaying(app: web.Application) -> AsyncIterator[None]:
    async with aiohttp.ClientSession(
        os.environ["SIGNOFF_API_URL"].rstrip("/") + "/",
        headers={"Authorization": f"Bearer {os.environ['SIGNOFF_API_TOKEN']}"},
        timeout=aiohttp.ClientTimeout(total=15),
    ) as signoff:
        task = asyncio.create_task(_relay(app[POOL], signoff))
        yield
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def _relay(pool: Pool, signoff: aiohttp.ClientSession) -> None:
    while True:
        delivered = []
        try:
            async with pool.connection() as db:
                events = [event async for event in sql.next_events(db)]
            delivered = [await _deliver(pool, signoff, event) for event in events]
        except psycopg.OperationalError as error:
            log.warning("The database is not available: %s", error)
        if not any(delivered):
            await asyncio.sleep(PAUSE_SECONDS * (4 if delivered else 1))


async def _deliver(pool: Pool, signoff: aiohttp.ClientSession, event: DictRow) -> bool:
    try:
        outcome, case_id = await _send(signoff, event)
    except (aiohttp.ClientError, TimeoutError, ValueError, KeyError) as error:
        log.warning("%s of %s will be sent again: %s", event["kind"], event["ticket_id"], error)
        return False
    log.info("%s of %s: %s", event["kind"], event["ticket_id"], outcome)
    async with pool.connection() as db:
        await sql.finish_event(db, position=event["position"], outcome=outcome, case_id=case_id)
    return True


async def _send(signoff: aiohttp.ClientSession, event: DictRow) -> tuple[str, str | None]:
    """Signoff's final answer, and the case that it opened, if any."""
    is_new = event["kind"] == "TicketCreated"
    if not is_new and event["case_id"] is None:
        return "not sent: Signoff refused the ticket", None
    path, body = _new_case(event) if is_new else _new_facts(event)
    async with signoff.post(path, json=body) as response:
        if response.status in (401, 429) or response.status >= 500:
            response.raise_for_status()
        case_id = (await response.json())["id"] if is_new and response.ok else None
        return f"HTTP {response.status}", case_id


def _new_case(event: DictRow) -> tuple[str, dict[str, Any]]:
    return "v1/cases", {
        "playbook": "support",
        "key": f"{event['tenant']}/{event['ticket_id']}",
        "requester": event["requester"],
        "input": {"tenant": event["tenant"], "ticket_id": event["ticket_id"]},
    }


def _new_facts(event: DictRow) -> tuple[str, dict[str, Any]]:
    cause = {"operation_id": event["operation_id"]} if event["operation_id"] else {}
    path = f"v1/cases/{quote(event['case_id'], safe='')}/facts"
    return path, {"key": event["id"], "note": event["note"], **cause}
