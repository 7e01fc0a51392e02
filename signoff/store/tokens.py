"""The tokens that programs call the HTTP API with. Only their hashes are stored."""

from datetime import datetime

from pydantic import BaseModel

from signoff.store.database import Executor, queries

sql = queries(__file__)


class Token(BaseModel):
    name: str
    playbooks: list[str]
    reads_evidence: bool
    created_by: str
    created_at: datetime
    revoked_at: datetime | None = None


async def add(executor: Executor, token: Token, hash: str) -> bool:
    """False when the name is taken."""
    return await sql.add(executor, token=token, hash=hash) is not None


async def find_live(executor: Executor, hash: str) -> Token | None:
    row = await sql.find_live(executor, hash=hash)
    return Token(**row) if row else None


async def listed(executor: Executor) -> list[Token]:
    return [Token(**row) async for row in sql.listed(executor)]


async def revoke(executor: Executor, name: str) -> bool:
    """False when no live token has the name."""
    return await sql.revoke(executor, name=name) is not None
