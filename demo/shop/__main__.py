"""Pays one refund per idempotency key."""

from decimal import Decimal
from pathlib import Path

from aiohttp import web
from pydantic import BaseModel, Field

from demo.sample import Connection, Endpoint, Refused, application, found, idempotency_key, queries, serve

HERE = Path(__file__).parent
sql = queries(HERE / "queries.sql")


class Refund(BaseModel):
    amount: Decimal = Field(gt=0)
    expected_revision: int | None = None


async def pay_refund(request: web.Request, db: Connection) -> web.Response:
    key, refund = idempotency_key(request), Refund.model_validate_json(await request.read())
    order = found(await sql.lock_order(db, **request.match_info), "order")
    if not await sql.refund(db, operation_id=key):
        if refund.expected_revision not in (None, order["revision"]):
            raise Refused(409, "The order has changed.")
        if refund.amount > order["refundable"]:
            raise Refused(422, "That is more than is left to refund.")
        await sql.pay(db, operation_id=key, amount=refund.amount, **request.match_info)
    return web.json_response(await sql.refund(db, operation_id=key), status=201)


async def show_refund(request: web.Request, db: Connection) -> web.Response:
    return web.json_response(found(await sql.refund(db, **request.match_info), "refund"))


ENDPOINTS: dict[str, Endpoint] = {
    "POST /orders/{order_id}/refunds": pay_refund,
    "GET /refunds/{operation_id}": show_refund,
}

if __name__ == "__main__":
    serve(application("shop", [HERE / "schema.sql"], ENDPOINTS))
