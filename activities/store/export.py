"""Streams the event log with the content that it refers to. One statement, so one consistent snapshot."""

from collections.abc import AsyncIterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from activities.store.database import Database, queries

sql = queries(__file__)
_RECORDS = sql.records.sql.rstrip().removesuffix(";")
COLUMNS = ("id", "at", "kind", "actor", "case", "case_id", "playbook", "erased", "reason", "data", "content")
# JSON has no raw control characters in its strings, so with these as quote and delimiter nothing is escaped.
_AS_LINES = rf"""
copy (select replace(row_to_json(r)::text, E'\n', ' ') from ({_RECORDS}) r)
to stdout (format csv, quote E'\x01', delimiter E'\x02')
"""
# A spreadsheet skips blanks before it looks for a formula, and defusedcsv doesn't.
_AS_CELLS = rf"""
copy (
    select id, at, kind, actor, "case", case_id, playbook, erased::text,
        regexp_replace(
            case when kind <> 'round_opened' then coalesce(content ->> 'reason', data ->> 'reason') end,
            '^[\s\x01-\x1f]+', ''
        ),
        data, content
    from ({_RECORDS} offset 0) r
) to stdout
"""


@dataclass(frozen=True)
class Selection:
    since: datetime = datetime(1, 1, 1, tzinfo=UTC)
    until: datetime = datetime(9999, 1, 1, tzinfo=UTC)
    playbook: str | None = None
    person: str | None = None


async def lines(database: Database, selection: Selection) -> AsyncIterator[bytes]:
    async with await database.connect() as connection:
        await sql.prepare(connection)
        async with connection.cursor().copy(_AS_LINES, asdict(selection)) as copy:
            async for line in copy:
                yield bytes(line)


async def rows(database: Database, selection: Selection) -> AsyncIterator[tuple[str | None, ...]]:
    async with await database.connect() as connection:
        await sql.prepare(connection)
        async with connection.cursor().copy(_AS_CELLS, asdict(selection)) as copy:
            async for row in copy.rows():
                yield row
