"""The helpdesk's knowledge base."""

import textwrap
from pathlib import Path

from aiohttp import web
from pydantic import BaseModel, Field

from demo.sample import Connection, found, queries

EXCERPT_LENGTH = 600
# Higher says "nothing fits" more often; lower offers more articles that don't help.
MIN_FIT = 0.4
sql = queries(Path(__file__).with_name("queries.sql"))


class Article(BaseModel):
    id: str | None = Field(None, min_length=1, max_length=200)  # A known id replaces that article.
    title: str = Field(min_length=1, max_length=300)
    body: str = Field(min_length=1, max_length=100_000)  # Plain text.


async def add_article(request: web.Request, db: Connection) -> web.Response:
    article = Article.model_validate_json(await request.read())
    return web.json_response(await sql.add_article(db, **article.model_dump()), status=201)


async def search_by_query(request: web.Request, db: Connection) -> web.Response:
    return await _search(db, request.query.get("q", ""), "")


async def search_by_ticket(request: web.Request, db: Connection) -> web.Response:
    ticket = found(await sql.ticket(db, **request.match_info), "ticket")
    return await _search(db, ticket["subject"], "\n".join([ticket["body"], *ticket["comments"]]))


async def _search(db: Connection, subject: str, body: str) -> web.Response:
    articles = [
        {"id": row["id"], "title": row["title"], "excerpt": _excerpt(row["body"], row["best_paragraph"])}
        async for row in sql.search(db, subject=subject, body=body, min_fit=MIN_FIT)
    ]
    return web.json_response({"articles": articles})


def _excerpt(body: str, best_paragraph: str) -> str:
    if len(body) <= EXCERPT_LENGTH:
        return body
    return textwrap.shorten(body[body.index(best_paragraph) :], EXCERPT_LENGTH, placeholder=" …")
