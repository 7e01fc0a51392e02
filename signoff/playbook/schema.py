"""The keys of playbook.yml, as Pydantic models and a JSON Schema. checks.py has what spans several keys."""

import dataclasses
import json
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import pydantic
from pydantic import AfterValidator, BeforeValidator, model_validator
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import PydanticCustomError, core_schema

from signoff.playbook.expressions import parts
from signoff.playbook.scalars import (
    Condition,
    Duration,
    FieldPath,
    ListLimit,
    Name,
    NamedReviewer,
    NumberLimit,
    Reviewer,
    Text,
    UrlPath,
    Variable,
    Wait,
    as_reviewer,
    matching,
)
from signoff.playbook.values import Json

SPEC_FILE = "playbook.yml"
MAX_TIMEOUT = timedelta(seconds=60)
MAX_POLL_INTERVAL = timedelta(seconds=30)

# What an outside agent can hand in.
Part = Literal["recommendation", "evidence", "action"]


class Section(pydantic.BaseModel):
    """Any mapping in playbook.yml."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _knows_its_keys(cls, data: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        if isinstance(data, dict) and (unknown := [key for key in data if key not in known]):
            raise PydanticCustomError("unknown_keys", "Unknown keys.", {"unknown": unknown, "known": known})
        return data


class Field(Section):
    type: Literal["text", "long_text", "money", "number", "choice", "person"]
    label: str = ""
    hint: str | None = None
    required: bool = True
    editable: bool = False
    options: list[Text] = []
    suggest: list[Text] = []
    currency: Annotated[str, matching("[A-Z]{3}", "a currency code such as USD")] = "USD"
    min: int | float | None = None
    max: int | float | None = None

    @property
    def numeric(self) -> bool:
        return self.type in ("money", "number")

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if (self.type == "choice") != bool(self.options):
            raise ValueError("A choice needs options, and only a choice takes them.")
        if self.suggest and self.type != "text":
            raise ValueError("Only a text field takes suggest.")
        if not self.numeric and (self.min, self.max) != (None, None):
            raise ValueError("Only money and number fields take min and max.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max.")
        return self


class DraftField(Field):
    describe: str = ""
    without_model: Json = None


class Connection(Section):
    url_env: Variable | None = None
    token_env: Variable | None = None
    command: list[Text] = []
    env: list[Variable] = []
    allow: list[Text] = []

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if bool(self.url_env) == bool(self.command):
            raise ValueError("Give url_env, or for an MCP server on this machine a command, but not both.")
        if self.token_env if self.command else self.env:
            raise ValueError("token_env goes with url_env, and env with command.")
        return self


class Call(Section):
    python: Annotated[str, matching(r"\w+(\.\w+)+", "a function such as tools.credit_check")] | None = None
    http: Name | None = None
    get: UrlPath | None = None
    post: UrlPath | None = None
    put: UrlPath | None = None
    patch: UrlPath | None = None
    delete: UrlPath | None = None
    idempotency_header: Annotated[str, matching(r"[A-Za-z0-9-]+", "a header name")] | None = None
    sql: Name | None = None
    row: Text | None = None
    rows: Text | None = None
    mcp: Name | None = None
    tool: Text | None = None
    with_: dict[str, Json] = pydantic.Field(default={}, alias="with")
    timeout: Wait = MAX_TIMEOUT

    @property
    def method(self) -> str:
        """The HTTP verb, or nothing for another kind of call."""
        return "".join(verb.upper() for verb in self._given("get", "post", "put", "patch", "delete"))

    @property
    def path(self) -> str:
        return self.get or self.post or self.put or self.patch or self.delete or ""

    @property
    def query(self) -> str:
        return self.row or self.rows or ""

    @property
    def source(self) -> str:
        if self.http:
            path = "".join(part if isinstance(part, str) else "…" for part in parts(self.path))
            return f"{self.http} {self.method} {path.partition('?')[0]}"
        if self.mcp:
            return f"{self.mcp} MCP {self.tool}"
        return self.python or f"{self.sql} SQL"

    def _given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key)]

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if len(self._given("python", "http", "sql", "mcp")) != 1:
            raise ValueError("A call needs exactly one of python, http, sql and mcp.")
        if bool(self.tool) != bool(self.mcp):
            raise ValueError("An mcp call, and no other, needs a tool.")
        if len(self._given("get", "post", "put", "patch", "delete")) != bool(self.http):
            raise ValueError("An http call, and no other, needs one of get, post, put, patch and delete.")
        if len(self._given("row", "rows")) != bool(self.sql):
            raise ValueError("An sql call, and no other, needs one of row and rows.")
        if self.idempotency_header and self.method in ("", "GET"):
            raise ValueError("Only an http call that writes takes idempotency_header.")
        if self.timeout > MAX_TIMEOUT:
            raise ValueError("timeout is at most 60s.")
        return self


class Evidence(Call):
    label: str = ""
    max_age: Wait | None = None

    @model_validator(mode="after")
    def _lasts_long_enough(self) -> Self:
        if self.max_age and self.max_age < timedelta(minutes=1):
            raise ValueError("max_age is at least 1m.")
        return self


Labelled = TypeVar("Labelled", bound=Field | Evidence)


def _with_labels(entries: dict[str, Labelled]) -> dict[str, Any]:
    return {
        name: entry.model_copy(update={"label": entry.label or name.replace("_", " ").capitalize()})
        for name, entry in entries.items()
    }


Fields = Annotated[dict[Name, Field], AfterValidator(_with_labels)]


class Tool(Call):
    description: Text
    parameters: Fields = {}


class ModelSettings(Section):
    name: Text = "claude-sonnet-5-6"
    effort: Literal["low", "medium", "high", "xhigh", "max"] = "low"
    max_turns: int = pydantic.Field(default=6, ge=1, le=50)
    max_tokens: int = pydantic.Field(default=8000, ge=1)


class Thresholds(Section):
    csv: Text | None = None
    row: Text | None = None
    default_row: Text = "default"
    values: dict[Name, Json] | None = None
    sql: Name | None = None
    rows: Text | None = None
    poll_every: Wait = timedelta(seconds=10)

    @property
    def call(self) -> Call | None:
        """The query, when another system keeps the thresholds."""
        return Call(sql=self.sql, rows=self.rows, timeout=timedelta(seconds=10)) if self.sql else None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [self.csv, self.values, self.sql].count(None) != 2:
            raise ValueError("Give exactly one of csv, values and sql.")
        if self.values is not None and (self.row or self.default_row != "default"):
            raise ValueError("row and default_row go with csv or sql.")
        if bool(self.sql) != bool(self.rows):
            raise ValueError("sql, and no other source, needs a query under rows.")
        if self.poll_every > MAX_POLL_INTERVAL:
            raise ValueError("poll_every is at most 30s.")
        return self


class KeepFrom(Section):
    model: list[FieldPath] = []
    slack: list[FieldPath] = []


class Rule(Section):
    value: Text
    format: Literal["percent", "money"] | None = None
    refer_below: NumberLimit = None
    refer_above: NumberLimit = None
    refer_if_in: ListLimit = None
    refer_unless_in: ListLimit = None
    decline_below: NumberLimit = None
    decline_above: NumberLimit = None
    decline_if_in: ListLimit = None
    decline_unless_in: ListLimit = None

    @property
    def limits(self) -> dict[str, Json]:
        return {key: limit for key, limit in self if key not in ("value", "format") and limit is not None}

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if not self.limits:
            raise ValueError("A rule needs a limit, such as refer_above or decline_if_in.")
        return self


class ReviewStage(Section):
    reviewers: list[Reviewer] = pydantic.Field(min_length=1)
    quorum: int = pydantic.Field(default=1, ge=1)
    when: Condition | None = None

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        only_people = all(as_reviewer(entry) and not entry.startswith("@") for entry in self.reviewers)
        if only_people and self.quorum > len(set(self.reviewers)):
            raise ValueError("quorum is more than the number of reviewers.")
        return self


class Escalation(Section):
    after: Wait
    to: list[NamedReviewer] = pydantic.Field(min_length=1)


class Review(Section):
    channel: Annotated[str, matching(r"#[\w.-]+|[CG][A-Z0-9]{2,}", 'a "#channel-name" or a channel id')]
    allow_open_channel: bool = False
    stages: list[ReviewStage] = pydantic.Field(min_length=1)
    override: list[NamedReviewer] = []
    remind_after: Wait | None = None
    escalate: Escalation | None = None
    expire_after: Wait = timedelta(days=3)
    deadline: Wait = timedelta(days=30)
    quiet_period: Duration = timedelta(seconds=3)
    confirm: bool = False

    @model_validator(mode="after")
    def _always_reaches_a_person(self) -> Self:
        if all(stage.when for stage in self.stages):
            raise ValueError("At least one stage must have no `when`, so that every case has a reviewer.")
        if self.deadline < self.expire_after:
            raise ValueError("deadline (30d unless given) must be at least expire_after.")
        return self


class Action(Section):
    label: Text
    with_: dict[str, Json] = pydantic.Field(default={}, alias="with")
    run: Call | None = None
    report_within: Wait = timedelta(hours=1)
    look_up: Call | None = None
    delivered_when: Condition | None = None
    failed_when: Condition | None = None
    settles_within: Wait = timedelta(minutes=15)

    @property
    def deduplicates(self) -> bool:
        return self.run is not None and self.run.idempotency_header is not None


def _required_fields(data: dict[str, Any]) -> list[str]:
    form = data.get("form", {})
    return [name for name, field in form.items() if field.required or name == data.get("beneficiary")]


_NONE_FOR_NO_MODEL = BeforeValidator(
    lambda value: None if value == "none" else value, json_schema_input_type=ModelSettings | Literal["none"]
)


class Spec(Section):
    format: Literal[1]
    title: Text
    prefix: Annotated[str, matching("[A-Z]{1,16}", "up to 16 capital letters")]
    instructions: Text | None = None
    summary: Text | None = None
    form: Fields
    requesters: Annotated[list[NamedReviewer], pydantic.Field(min_length=1)] | None = None
    beneficiary: Name | None = None
    key: list[str] = pydantic.Field(default_factory=_required_fields)
    takes: list[Part] = []
    connections: dict[Name, Connection] = {}
    webhooks: list[Name] = []
    secrets: list[Variable] = []
    keep_from: KeepFrom = KeepFrom()
    evidence: Annotated[dict[Name, Evidence], AfterValidator(_with_labels)] = {}
    tools: dict[Name, Tool] = {}
    draft: Annotated[dict[Name, DraftField], AfterValidator(_with_labels)] = {}
    model: Annotated[ModelSettings | None, _NONE_FOR_NO_MODEL] = ModelSettings()
    thresholds: Thresholds | None = None
    rules: dict[Text, Rule] = {}
    review: Review
    action: Action
    on_denial: Action | None = None
    on_expiry: Action | None = None

    @property
    def caller_acts(self) -> bool:
        return "action" in self.takes

    @property
    def actions(self) -> dict[str, Action]:
        found = {"action": self.action, "on_denial": self.on_denial, "on_expiry": self.on_expiry}
        return {key: action for key, action in found.items() if action}


@dataclasses.dataclass(frozen=True)
class Playbook:
    name: str
    hash: str
    source: str = dataclasses.field(repr=False)
    prompt: str = dataclasses.field(repr=False)
    folder: Path
    spec: Spec = dataclasses.field(repr=False, compare=False)


class _WithoutDefaults(GenerateJsonSchema):
    """Pydantic would write a default such as 3d as P3D, which a playbook can't use."""

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def json_schema() -> str:
    schema = Spec.model_json_schema(schema_generator=_WithoutDefaults) | {"title": "A Signoff playbook"}
    return json.dumps({"$schema": _WithoutDefaults.schema_dialect, **schema}, indent=2) + "\n"
