"""What waits for a person."""

from datetime import datetime

from pydantic import BaseModel

from activities.store.database import Executor, queries

sql = queries(__file__)


class Waiting(BaseModel):
    number: str
    review_id: str
    summary: str
    expires_at: datetime
    channel: str | None
    ts: str | None


async def reviews(executor: Executor, person: str, reviewers: list[str], limit: int) -> list[Waiting]:
    """The open rounds that await any of the reviewers, and that the person may decide. Most urgent first."""
    return [
        Waiting(**row) async for row in sql.reviews(executor, person=person, reviewers=reviewers, limit=limit)
    ]


async def questions(executor: Executor, requester: str, limit: int) -> list[str]:
    return [row["number"] async for row in sql.questions(executor, requester=requester, limit=limit)]
