"""A sample helpdesk. Every change to a ticket is stored together with the event that announces it."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated

import articles
from aiohttp import web
from psycopg.rows import DictRow
from psycopg.types.json import Jsonb
from pydantic import BaseModel, Field
from relay import relaying

from demo.sample import Connection, Endpoint, Refused, application, found, idempotency_key, queries, serve

HERE = Path(__file__).parent
sql = queries(HERE / "queries.sql")

Text = Annotated[str, Field(min_length=1, max_length=20_000)]


class Ticket(BaseModel):
    subject: str = Field(min_length=1, max_length=300)
    body: str = Field(max_length=20_000)
    requester: str = Field(pattern=r"^[UW][A-Z0-9]+$")


class Comment(BaseModel):
    text: Text


class Reply(BaseModel):
    reply: Text
    expected_revision: int


class Handover(BaseModel):
    why: Text


async def create_ticket(request: web.Request, db: Connection) -> web.Response:
    ticket = Ticket.model_validate_json(await request.read())
    tenant = request.match_info["tenant"]
    key = idempotency_key(request) if "Idempotency-Key" in request.headers else None
    if created := await sql.add_ticket(db, tenant=tenant, key=key, **ticket.model_dump()):
        await sql.add_event(db, ticket_id=created["id"], kind="TicketCreated", note=None, operation_id=None)
    return web.json_response(created or await sql.ticket_by_key(db, tenant=tenant, key=key), status=201)


async def show_ticket(request: web.Request, db: Connection) -> web.Response:
    return web.json_response(found(await sql.ticket(db, **request.match_info), "ticket"))


async def add_comment(request: web.Request, db: Connection) -> web.Response:
    comment = Comment.model_validate_json(await request.read())
    ticket = await _lock_ticket(request, db)
    changed = await _change(db, ticket, "A comment was added to the ticket.", comment=comment.text)
    return web.json_response(changed, status=201)


async def close_ticket(request: web.Request, db: Connection) -> web.Response:
    ticket = await _lock_ticket(request, db)
    return web.json_response(await _change(db, ticket, "The ticket was closed.", status="closed"))


async def send_reply(request: web.Request, db: Connection) -> web.Response:
    body = Reply.model_validate_json(await request.read())
    # A stand-in has the rights of the agent whom they stand in for.
    named = (request.headers.get(header, "") for header in ("Signoff-Approvers", "Signoff-On-Behalf-Of"))
    approvers = [name.strip() for name in ",".join(named).split(",")]

    async def send(ticket: DictRow, key: str) -> DictRow:
        if not await sql.any_agent(db, ids=approvers):
            raise Refused(403, "No approver is a helpdesk agent.")
        if ticket["revision"] != body.expected_revision:
            raise Refused(409, f"The ticket is at revision {ticket['revision']}.")
        return await _change(db, ticket, "A reply was sent.", key, status="answered", reply=body.reply)

    return await _once(request, db, "reply", body.reply, send)


async def hand_over(request: web.Request, db: Connection) -> web.Response:
    body = Handover.model_validate_json(await request.read())

    async def assign(ticket: DictRow, key: str) -> DictRow:
        return await _change(db, ticket, "The ticket was handed to a person.", key, status="with_person")

    return await _once(request, db, "handover", body.why, assign)


async def show_operation(request: web.Request, db: Connection) -> web.Response:
    return web.json_response(found(await sql.effect(db, **request.match_info), "operation"))


async def add_agent(request: web.Request, db: Connection) -> web.Response:
    await sql.add_agent(db, **request.match_info)
    return web.Response(status=204)


async def remove_agent(request: web.Request, db: Connection) -> web.Response:
    await sql.remove_agent(db, **request.match_info)
    return web.Response(status=204)


async def _once(
    request: web.Request,
    db: Connection,
    kind: str,
    text: str,
    operate: Callable[[DictRow, str], Awaitable[DictRow]],
) -> web.Response:
    """Run an operation, or repeat the first outcome of its key."""
    key = idempotency_key(request)
    await sql.lock_operation(db, id=key)
    if first := await sql.outcome(db, id=key):
        return web.json_response(first["answer"], status=first["http_status"])
    ticket = await _lock_ticket(request, db)
    try:
        status, answer = 201, await operate(ticket, key)
    except Refused as refusal:
        status, answer = refusal.status, {"error": str(refusal)}
    await sql.add_operation(
        db, id=key, ticket_id=ticket["id"], kind=kind, text=text, http_status=status, answer=Jsonb(answer)
    )
    return web.json_response(answer, status=status)


async def _lock_ticket(request: web.Request, db: Connection) -> DictRow:
    return found(await sql.lock_ticket(db, **request.match_info), "ticket")


async def _change(
    db: Connection,
    ticket: DictRow,
    note: str,
    operation_id: str | None = None,
    *,
    status: str | None = None,
    comment: str | None = None,
    reply: str | None = None,
) -> DictRow:
    await sql.add_event(
        db, ticket_id=ticket["id"], kind="TicketUpdated", note=note, operation_id=operation_id
    )
    comments, replies = [comment] if comment else [], [reply] if reply else []
    return dict(
        await sql.change_ticket(db, id=ticket["id"], status=status, comments=comments, replies=replies)
    )


ENDPOINTS: dict[str, Endpoint] = {
    "POST /tenants/{tenant}/tickets": create_ticket,
    "GET /tenants/{tenant}/tickets/{id}": show_ticket,
    "GET /tenants/{tenant}/tickets/{id}/articles": articles.search_by_ticket,
    "POST /tenants/{tenant}/tickets/{id}/comments": add_comment,
    "POST /tenants/{tenant}/tickets/{id}/close": close_ticket,
    "POST /tenants/{tenant}/tickets/{id}/replies": send_reply,
    "POST /tenants/{tenant}/tickets/{id}/handovers": hand_over,
    "GET /operations/{id}": show_operation,
    "GET /articles": articles.search_by_query,
    "POST /articles": articles.add_article,
    "PUT /agents/{id}": add_agent,
    "DELETE /agents/{id}": remove_agent,
}

if __name__ == "__main__":
    app = application("helpdesk", [HERE / "schema.sql", HERE / "articles.sql"], ENDPOINTS)
    app.cleanup_ctx.append(relaying)
    serve(app)
