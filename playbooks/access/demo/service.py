"""A sample directory. It stands in for an identity provider, and is no part of the playbook."""

from pathlib import Path

from aiohttp import web
from pydantic import BaseModel

from demo.sample import Connection, Endpoint, application, found, idempotency_key, queries, serve

HERE = Path(__file__).parent
sql = queries(HERE / "queries.sql")


class Membership(BaseModel):
    person: str
    system: str
    role: str


async def add_member(request: web.Request, db: Connection) -> web.Response:
    key, membership = idempotency_key(request), Membership.model_validate_json(await request.read())
    found(await sql.person(db, person=membership.person), "person")
    found(await sql.role(db, system=membership.system, role=membership.role), "role")
    approvers = request.headers.get("Signoff-Approvers", "")
    await sql.add_member(db, operation_id=key, approvers=approvers, **membership.model_dump())
    return web.json_response(membership.model_dump(), status=201)


async def remove_member(request: web.Request, db: Connection) -> web.Response:
    """Succeeds also when there is none, because an undo may be sent twice."""
    await sql.remove_member(db, **request.match_info)
    return web.Response(status=204)


async def list_roles(request: web.Request, db: Connection) -> web.Response:
    found(await sql.person(db, **request.match_info), "person")
    return web.json_response({"roles": [row["name"] async for row in sql.roles_of(db, **request.match_info)]})


async def show_membership(request: web.Request, db: Connection) -> web.Response:
    return web.json_response(found(await sql.membership(db, **request.match_info), "membership"))


ENDPOINTS: dict[str, Endpoint] = {
    "POST /memberships": add_member,
    "GET /people/{person}/roles": list_roles,
    "GET /people/{person}/roles/{system}/{role}": show_membership,
    "DELETE /people/{person}/roles/{system}/{role}": remove_member,
}

if __name__ == "__main__":
    serve(application("directory", [HERE / "schema.sql"], ENDPOINTS))
