"""The keys of a call: evidence, a tool, an action's `run` or its `look_up`."""

from datetime import timedelta
from typing import Annotated, Literal, Self

import pydantic
from pydantic import model_validator

from signoff.playbook.expressions import parts, references, roots, whole
from signoff.playbook.scalars import Condition, HeaderName, Name, Text, UrlPath, Wait, matching
from signoff.playbook.section import Section
from signoff.playbook.values import Json

MAX_TIMEOUT = timedelta(seconds=60)
VERBS = ("get", "post", "put", "patch", "delete")


class Pages(Section):
    next: Json
    while_: Condition | None = pydantic.Field(default=None, alias="while")
    at_most: int = pydantic.Field(default=20, ge=1, le=200)

    @property
    def by_link(self) -> bool:
        return bool(self.next == "link")

    @model_validator(mode="after")
    def _says_where_it_ends(self) -> Self:
        if not (self.by_link or whole(self.next) or (self.next and isinstance(self.next, dict))):
            raise ValueError(
                "next is `link`, a ${...} that gives a URL, or the values that ask for the next page."
            )
        if self.by_link == bool(self.while_):
            raise ValueError("A cursor needs `while`, the condition for another page. A link takes none.")
        return self


class Call(Section):
    python: Annotated[str, matching(r"\w+(\.\w+)+", "a function such as tools.credit_check")] | None = None
    http: Name | None = None
    get: UrlPath | None = None
    post: UrlPath | None = None
    put: UrlPath | None = None
    patch: UrlPath | None = None
    delete: UrlPath | None = None
    headers: dict[HeaderName, Text] | None = None
    body: Json = None
    form: dict[str, Json] | None = None
    answer: Literal["json", "text"] | None = None
    pages: Pages | None = None
    idempotency_header: HeaderName | None = None
    idempotent: bool = False
    sql: Name | None = None
    row: Text | None = None
    rows: Text | None = None
    mcp: Name | None = None
    tool: Text | None = None
    with_: dict[str, Json] = pydantic.Field(default={}, alias="with")
    select: Json = None
    refused_when: Condition | None = None
    timeout: Wait = MAX_TIMEOUT

    @property
    def method(self) -> str:
        """The HTTP verb, or nothing for another kind of call."""
        return "".join(verb.upper() for verb in self.given(*VERBS))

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

    @property
    def sent(self) -> list[Json]:
        """The templates that make up the request."""
        return [self.path, self.with_, self.headers, self.body, self.form]

    @property
    def on_the_answer(self) -> list[Json]:
        """The templates that also see what came back."""
        return [self.select, self.refused_when, *([self.pages.next, self.pages.while_] if self.pages else [])]

    @property
    def variables(self) -> set[str]:
        return roots(references([self.sent, self.on_the_answer]))

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if len(self.given("python", "http", "sql", "mcp")) != 1:
            raise ValueError("A call needs exactly one of python, http, sql and mcp.")
        if bool(self.tool) != bool(self.mcp):
            raise ValueError("An mcp call, and no other, needs a tool.")
        if len(self.given(*VERBS)) != bool(self.http):
            raise ValueError("An http call, and no other, needs one of get, post, put, patch and delete.")
        if len(self.given("row", "rows")) != bool(self.sql):
            raise ValueError("An sql call, and no other, needs one of row and rows.")
        if self.timeout > MAX_TIMEOUT:
            raise ValueError("timeout is at most 60s.")
        return self

    @model_validator(mode="after")
    def _fits_http(self) -> Self:
        if not self.http and (keys := self.given("headers", "body", "form", "answer", "pages")):
            raise ValueError(f"Only an http call takes {keys[0]}.")
        if self.idempotency_header and self.method in ("", "GET"):
            raise ValueError("Only an http call that writes takes idempotency_header.")
        if len(self.given("get", "body", "form")) > 1:
            raise ValueError("Give body or form, not both. A get has neither.")
        if isinstance(self.body, str) and self.body != "none" and "${" not in self.body:
            raise ValueError("body is keys with values, a list, a ${...} or `none`.")
        if self.pages and self.answer == "text":
            raise ValueError("Only a JSON answer has pages.")
        return self
