"""The JSON Schema of playbook.yml, for editors."""

import json

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from signoff.playbook.schema import Spec


class _WithoutDefaults(GenerateJsonSchema):
    """Pydantic would write a default such as 3d as P3D, which a playbook can't use."""

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def json_schema() -> str:
    schema = Spec.model_json_schema(schema_generator=_WithoutDefaults) | {"title": "A Signoff playbook"}
    return json.dumps({"$schema": _WithoutDefaults.schema_dialect, **schema}, indent=2) + "\n"
