"""What only the API's callers need: their tokens, news of outcomes, and a case's figures."""

from datetime import datetime
from uuid import UUID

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


class Metrics(BaseModel):
    """Times count from the filing, and are null until they have come."""

    seconds_to_review: float | None
    seconds_to_decision: float | None
    seconds_to_close: float | None
    rounds: int
    tool_calls: int
    model_turns: int
    input_tokens: int
    output_tokens: int
    failed_attempts: int


async def add_token(executor: Executor, token: Token, hash: str) -> bool:
    """False when the name is taken."""
    return await sql.add_token(executor, token=token, hash=hash) is not None


async def live_token(executor: Executor, hash: str) -> Token | None:
    row = await sql.live_token(executor, hash=hash)
    return Token(**row) if row else None


async def tokens(executor: Executor) -> list[Token]:
    return [Token(**row) async for row in sql.tokens(executor)]


async def revoke_token(executor: Executor, name: str) -> bool:
    """False when no live token has the name."""
    return await sql.revoke_token(executor, name=name) is not None


async def metrics(executor: Executor, case_id: UUID) -> Metrics:
    return Metrics(**await sql.metrics(executor, id=case_id))
