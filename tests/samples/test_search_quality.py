"""Real AskUbuntu questions as tickets, and their answers as articles. `pytest -s` prints the figures."""

import html
import json
import re
from pathlib import Path

import pytest

CORPUS = Path(__file__).parents[3] / "shared/data/support/AskUbuntuCorpus.json"


@pytest.mark.skipif(not CORPUS.exists(), reason="The AskUbuntu corpus is absent.")
async def test_search_on_real_questions(start_sample):
    rows = [row for row in json.loads(CORPUS.read_bytes())["sentences"] if row.get("answer", {}).get("text")]
    answers = list(dict.fromkeys(row["answer"]["text"] for row in rows))
    ids = {answer: f"answer-{number}" for number, answer in enumerate(answers)}

    async with start_sample("support") as helpdesk:

        async def add(some):
            for answer in some:
                body = html.unescape(re.sub(r"<[^>]+>", "", answer))
                # The real title is the question, which would give the answer away.
                article = {"id": ids[answer], "title": "Untitled", "body": body}
                assert (await helpdesk("POST", "/articles", article))[0] == 201

        async def search(row):
            _, found = await helpdesk("GET", "/articles", q=row["text"])
            assert all(0 < len(article["excerpt"]) <= 600 for article in found["articles"])
            return [article["id"] for article in found["articles"]]

        await add(answers[::2])
        absent = [await search(row) for row in rows if row["answer"]["text"] in answers[1::2]]
        await add(answers[1::2])
        present = [(ids[row["answer"]["text"]], await search(row)) for row in rows]

    figures = {
        "top 1": sum(found[:1] == [right] for right, found in present) / len(present),
        "top 3": sum(right in found for right, found in present) / len(present),
        "nothing fits": sum(not found for _, found in present) / len(present),
        "offered though absent": sum(map(bool, absent)) / len(absent),
    }
    print(f"{len(present)} questions, {len(absent)} asked without their answer:", figures)
    assert figures["top 1"] >= 0.33
    assert figures["top 3"] >= 0.46
    assert figures["nothing fits"] <= 0.17
    assert figures["offered though absent"] <= 0.61
