"""A sample ledger. It books one loan per idempotency key."""

from decimal import Decimal
from pathlib import Path

from aiohttp import web
from pydantic import BaseModel, Field

from demo.sample import Connection, Endpoint, application, found, idempotency_key, queries, serve

HERE = Path(__file__).parent
sql = queries(HERE / "queries.sql")


class Loan(BaseModel):
    applicant_id: str = Field(min_length=1)
    amount: Decimal = Field(gt=0, lt=10**12)


async def book_loan(request: web.Request, db: Connection) -> web.Response:
    key = idempotency_key(request)
    loan = Loan.model_validate_json(await request.read())
    approvers = request.headers.get("Signoff-Approvers", "")
    await sql.book(db, operation_id=key, approvers=approvers, **loan.model_dump())
    return web.json_response(await sql.loan(db, operation_id=key), status=201)


async def show_loan(request: web.Request, db: Connection) -> web.Response:
    return web.json_response(found(await sql.loan(db, **request.match_info), "loan"))


async def list_loans(request: web.Request, db: Connection) -> web.Response:
    return web.json_response({"loans": [loan async for loan in sql.latest(db)]})


ENDPOINTS: dict[str, Endpoint] = {
    "POST /loans": book_loan,
    "GET /loans": list_loans,
    "GET /loans/{operation_id}": show_loan,
}

if __name__ == "__main__":
    serve(application("ledger", [HERE / "schema.sql"], ENDPOINTS))
