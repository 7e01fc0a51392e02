"""The OpenAPI document, built from the routes and their models."""

from importlib.metadata import version

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from bot.api.routes import ROUTES, Route
from bot.api.schemas import Error
from signoff.cases.outcomes import Announcement
from signoff.cases.records import Values

_SCHEMAS = "#/components/schemas/{model}"
_ANSWERS = {200: "Done.", 201: "Created.", 202: "Stored, and waiting for its turn."}
_ERRORS = {
    400: "The request is not valid.",
    401: "The token is missing, wrong or revoked.",
    403: "The token doesn't allow this.",
    404: "There is no such case among the token's playbooks.",
    409: "The key was used with another body, or the case refuses the command.",
    413: "The body is too large.",
    429: "Too many callers are waiting.",
    503: "The database or Slack can't be reached. Send the same request again.",
}


def document() -> Values:
    models: list[type[BaseModel]] = [
        Error,
        Announcement,
        *(model for route in ROUTES for model in (route.takes, route.gives)),
    ]
    _, found = models_json_schema([(model, "validation") for model in models], ref_template=_SCHEMAS)
    schemas: Values = found["$defs"]
    paths: Values = {}
    for route in ROUTES:
        paths.setdefault(f"/v1{route.path}", {})[route.method.lower()] = _operation(route, schemas)
    announcement = {"requestBody": _content(Announcement), "responses": {"2XX": {"description": "Taken."}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Signoff", "version": version("signoff")},
        "security": [{"token": []}],
        "paths": paths,
        "webhooks": {"outcome": {"post": announcement}},
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: Route, schemas: Values) -> Values:
    responses = {}
    for status, description in (_ANSWERS | _ERRORS).items():
        models = [route.gives] if status in route.statuses else []
        models += [Error] if status in _ERRORS else []
        if models:
            responses[str(status)] = {"description": description} | _content(*models)
    number = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
    parameters = [number] if "{id}" in route.path else []
    operation: Values = {"operationId": route.handler.__name__, "summary": route.handler.__doc__}
    if route.method == "GET":
        for name, schema in schemas.pop(route.takes.__name__)["properties"].items():
            parameters.append({"name": name, "in": "query", "schema": schema})
    else:
        operation["requestBody"] = {"required": True} | _content(route.takes)
    return operation | {"parameters": parameters, "responses": responses}


def _content(*models: type[BaseModel]) -> Values:
    references = [{"$ref": _SCHEMAS.format(model=model.__name__)} for model in models]
    return {
        "content": {"application/json": {"schema": {"anyOf": references} if models[1:] else references[0]}}
    }
