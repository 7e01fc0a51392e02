"""A sample payroll. It knows who manages whom, and pays one reimbursement per idempotency key."""

from decimal import Decimal
from pathlib import Path

from aiohttp import web
from pydantic import BaseModel, Field

from demo.sample import Connection, Endpoint, application, found, idempotency_key, queries, serve

HERE = Path(__file__).parent
sql = queries(HERE / "queries.sql")


class Reimbursement(BaseModel):
    employee: str
    amount: Decimal = Field(gt=0, lt=10**13)
    receipt: str = Field(min_length=1)


async def show_employee(request: web.Request, db: Connection) -> web.Response:
    return web.json_response(found(await sql.employee(db, **request.match_info), "employee"))


async def reimburse(request: web.Request, db: Connection) -> web.Response:
    key, claim = idempotency_key(request), Reimbursement.model_validate_json(await request.read())
    found(await sql.employee(db, id=claim.employee), "employee")
    approvers = request.headers.get("Signoff-Approvers", "")
    await sql.reimburse(db, operation_id=key, approvers=approvers, **claim.model_dump())
    return web.json_response(await sql.reimbursement(db, operation_id=key), status=201)


async def show_reimbursement(request: web.Request, db: Connection) -> web.Response:
    return web.json_response(found(await sql.reimbursement(db, **request.match_info), "reimbursement"))


ENDPOINTS: dict[str, Endpoint] = {
    "GET /employees/{id}": show_employee,
    "POST /reimbursements": reimburse,
    "GET /reimbursements/{operation_id}": show_reimbursement,
}

if __name__ == "__main__":
    serve(application("payroll", [HERE / "schema.sql"], ENDPOINTS))
