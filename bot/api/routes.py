"""The routes under /v1."""

import uuid

from aiohttp import web
from pydantic import BaseModel

from activities.playbook import forms
from activities.review.casefile import CaseFile
from activities.review.records import Details
from bot.api.schemas import CaseView, NewCase, NewFacts, Receipt, case_view
from bot.operations import queries
from bot.operations.access import PROGRAM
from bot.operations.commands import command_id, new_command, submit
from bot.operations.filing import Filing, file_request
from bot.operations.health import Observed, health
from bot.operations.signoff import Signoff

SIGNOFF = web.AppKey("signoff", Signoff)
routes = web.RouteTableDef()


@routes.post("/cases")
async def create_case(request: web.Request) -> web.Response:
    signoff, body = request.config_dict[SIGNOFF], NewCase.model_validate_json(await request.read())
    filing = Filing(
        uuid.uuid4().hex, PROGRAM, body.playbook, body.requester, body.input, body.key, body.filed_by
    )
    filed = await file_request(signoff, filing)
    if filed.created:
        return _json(
            case_view(filed.file, health(filed.file, Observed(), signoff.settings.stuck_after), []), 201
        )
    return _json(await _view(signoff, filed.file))


@routes.get("/cases/{id}")
async def read_case(request: web.Request) -> web.Response:
    signoff = request.config_dict[SIGNOFF]
    return _json(
        await _view(signoff, await queries.case_for(signoff, PROGRAM, "status", request.match_info["id"]))
    )


@routes.post("/cases/{id}/facts")
async def add_facts(request: web.Request) -> web.Response:
    signoff, body = request.config_dict[SIGNOFF], NewFacts.model_validate_json(await request.read())
    file = await queries.case_for(signoff, PROGRAM, "facts", request.match_info["id"])
    revised = forms.clean(file.spec.form, file.case.request | body.input)
    changes = {name: revised.get(name) for name in body.input}
    details = Details(message=body.note, changes=changes, operation_id=body.operation_id)
    id = command_id(file.case.id, "facts", body.key)
    stored = await submit(signoff, new_command(id, file.case.id, "facts", PROGRAM, details))
    status = {None: 202, "accepted": 200, "echo": 200}.get(stored.outcome, 409)
    return _json(Receipt(command_id=stored.id, outcome=stored.outcome or "pending"), status)


async def _view(signoff: Signoff, file: CaseFile) -> CaseView:
    return case_view(file, await queries.health_of(signoff, file), await queries.decisions_of(signoff, file))


def _json(body: BaseModel, status: int = 200) -> web.Response:
    return web.json_response(text=body.model_dump_json(), status=status)
