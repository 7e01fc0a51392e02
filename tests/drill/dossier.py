"""Puts side by side what the drill, Slack, the destination and Postgres each know of a case."""

from collections import defaultdict
from dataclasses import dataclass

import psycopg
from psycopg.rows import dict_row

from tests.drill.slack import Seen
from tests.drill.story import Story

QUERIES = {
    "rounds": "select case_id, review_id, number, state, votes from rounds order by number",
    "commands": "select case_id, id, kind, actor, review_id, reply_to, outcome from commands order by seq",
    "operations": "select case_id, id, effect, vouched_by from operations",
    "answers": "select case_id, at, data from events where kind in ('command_accepted', 'command_refused')",
}


@dataclass
class Dossier:
    story: Story
    deeds: list
    showing: list[Seen]
    at_bank: list
    case: dict
    rounds: list
    commands: list
    operations: list
    answers: list

    def bank(self, what, operation=None):
        return [row for row in self.at_bank if row["what"] == what and operation in (None, row["operation"])]

    def cards(self, round):
        return [seen for seen in self.showing if seen.is_card and seen.round == round]

    def private_texts(self, person):
        return [seen.text for seen in self.showing if self.story.slack.only_reader(seen.post) == person]

    def was_promised(self, deed):
        """Acknowledged, and its sender not told that it may be unrecorded."""
        told = (self.story.slack.responses.get(url, "") for url in deed.response_urls)
        return deed.acked_at < float("inf") and not any("recorded" in text for text in told)


async def collect(stage, stories):
    """The dossiers, and what belongs to no story or is missing for one."""
    rows = {name: defaultdict(list) for name in QUERIES}
    async with await psycopg.AsyncConnection.connect(stage.cluster.postgres.url, row_factory=dict_row) as db:
        await db.set_isolation_level(psycopg.IsolationLevel.REPEATABLE_READ)
        found = await db.execute("select id, number, status, step, closed_at from cases")
        cases = {case["number"]: case async for case in found}
        for name, query in QUERIES.items():
            async for row in await db.execute(query):
                rows[name][row["case_id"]].append(row)
    at_bank = defaultdict(list)
    for row in stage.bank.record():
        if row["operation"]:
            at_bank[row["operation"].rpartition("-")[0]].append(row)
    dossiers, strays = [], []
    for story in stories:
        if case := cases.pop(story.number, None):
            deeds, showing = stage.hands.deeds[story.number], stage.slack.now_showing(story.number)
            stored = {name: by_case[case["id"]] for name, by_case in rows.items()}
            dossiers.append(Dossier(story, deeds, showing, at_bank.pop(str(case["id"]), []), case, **stored))
        else:
            strays.append(f"promise 4: {story.account} has no case; the API answered {story.number}")
    strays += [f"promise 2: {number} is a case that no filing was answered with" for number in cases]
    strays += [f"promise 1: the destination got an operation of no known case, {id}" for id in at_bank]
    return dossiers, strays
