"""What Slack last said of people, groups and channels, and who stands in for whom."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from signoff.store.clock import clock
from signoff.store.database import Executor, queries, to_json

sql = queries(__file__)


@dataclass(frozen=True)
class Entry:
    value: Any
    fetched_at: datetime


async def read(executor: Executor, keys: list[str], max_age: timedelta) -> dict[str, Entry]:
    row = await clock.set_by(sql.read(executor, keys=keys, max_age=max_age))
    return {key: Entry(value, datetime.fromisoformat(at)) for key, (value, at) in row["entries"].items()}


async def write(executor: Executor, key: str, entry: Entry) -> None:
    await sql.write(executor, key=key, value=to_json(entry.value), fetched_at=entry.fetched_at)


async def forget(executor: Executor, keys: list[str]) -> None:
    await sql.forget(executor, keys=keys)


async def covered_by(executor: Executor, stand_in: str) -> list[str]:
    return [row["person"] async for row in sql.covered_by(executor, stand_in=stand_in)]


async def stand_ins(executor: Executor, people: list[str]) -> dict[str, str]:
    return {row["person"]: row["stand_in"] async for row in sql.stand_ins(executor, people=people)}
