import csv
import hashlib
import io
import json
import re
from uuid import UUID

import pytest
import rfc8785

from bot.services.admin import exporting
from signoff.store import export, retention
from signoff.store.export import Selection
from tests.stack.agent_support import propose, use_agent_playbook
from tests.stack.operating_support import signoff
from tests.stack.test_own_playbooks_privacy import keep_fields

pytestmark = pytest.mark.long

FORMULA = '=HYPERLINK("x")\n\\n "é", \u2028 end'


async def exported(*options):
    code, output, errors = await signoff("export", *options)
    assert code == 0, errors
    return [json.loads(line) for line in output.split("\n")[:-1]]


async def test_an_auditor_needs_nothing_but_the_export(world):
    world.shop.orders["o1"] |= {"ratio": 1e-7, "large": 1e21}
    await world.start()
    approved, denied = await world.in_review(order_id="o1", amount=10.1), await world.in_review()
    await approved.approve()
    await denied.click("UREVIEWER2", "Deny", values={"reason": FORMULA})
    await approved.reaches(status="approved")
    await denied.reaches(status="denied")

    lines = await exported()
    assert [line["id"] for line in lines] == [
        row["id"] for row in await world.rows("select id from events order by 1")
    ]
    story = {line["kind"]: line for line in lines if line["case"] == approved.number}
    seen = story["round_opened"]["content"]
    findings, action = seen["proposal"]["findings"], seen["proposal"]["action"]
    bound = {"revision": findings["revision"], "facts": findings["facts"], "arguments": action["arguments"]}
    assert hashlib.sha256(rfc8785.dumps(bound)).hexdigest() == story["vote"]["data"]["digest"]
    assert (findings["policy_version"], findings["facts"]["threshold"]["usual_days"]) == (1, 30)
    assert [item["result"]["ratio"] for item in seen["evidence"]] == [1e-7]
    assert (story["vote"]["actor"], story["vote"]["data"]["entitled_by"]) == ("UREVIEWER1", "@agents")
    done = story["effect"]
    assert world.shop.refunds == [
        done["content"]["action"]["arguments"] | {"id": done["data"]["operation_id"]}
    ]

    theirs = await exported("--person", "UREVIEWER2", "--playbook", "refund", "--since", "2020-01-01")
    assert theirs == [line for line in lines if line["case"] == denied.number]
    assert [line["content"]["reason"] for line in theirs if line["kind"] == "vote"] == [FORMULA]
    assert await exported("--until", "2020-01-01") == []

    await world.rows(
        "update commands set details = %s where kind = 'approve'", json.dumps({"reason": "\t\r@A1"})
    )
    file = world.folder / "events.csv"
    assert (await signoff("export", "--format", "csv", "--output", str(file)))[0] == 0
    rows = list(csv.DictReader(io.StringIO(file.read_text("utf-8-sig"))))
    assert {row["reason"] for row in rows if row["kind"] == "vote"} == {"'" + FORMULA, "'@A1"}
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@\t\r"))]
    assert seen in [json.loads(row["content"]) for row in rows if row["kind"] == "round_opened"]
    assert file.stat().st_mode & 0o077 == 0

    code, output, errors = await signoff("export", "--playbook", "refnud")
    assert (code, output) == (1, "") and "refund" in errors


async def test_a_persons_export_has_what_they_filed_for_another(world):
    use_agent_playbook(world)
    await world.start()
    case = await propose(world, filed_by="UBYSTANDER")
    await propose(world)

    assert {line["case"] for line in await exported("--person", "UBYSTANDER")} == {case.number}
    code, _, errors = await signoff("export", "--person", "")
    assert code == 1 and "not a person" in errors


async def as_csv(world):
    output = io.BytesIO()
    await exporting.write(world.signoff, "tester", Selection(), True, output)
    return list(csv.DictReader(io.StringIO(output.getvalue().decode("utf-8-sig"))))


async def test_csv_withholds_what_each_cases_own_playbook_keeps_from_slack(world, monkeypatch):
    keep_fields(world)
    world.playbook["action"]["with"]["memo"] = "${order.memo}"
    await world.start()
    case = await world.in_review(order_id="A1", tax_id="NOSLACK-tax1", born="NOMODEL", why="re NOSLACK-tax1")
    short = await world.in_review(order_id="A1", tax_id="Q#7", born="1990", why="Broken")
    world.shop.orders["A1"] |= {"email": "NOSLACK-post", "memo": "Moved to NOSLACK-post"}
    await case.add_facts(note="NOSLACK-tax1 was wrong", input={"tax_id": "NOSLACK-tax2"})
    await case.approve(round=2)
    await case.reaches(status="approved")
    await short.click("UREVIEWER1", "Deny", values={"reason": "Mail to noslack-MAIL bounced"})
    await short.reaches(status="denied")
    del world.playbook["keep_from"]
    await world.restart()
    later = await world.in_review(order_id="B1", tax_id="OPEN-tax", born="1990", why="Broken")

    code, output, errors = await signoff("export", "--format", "csv")

    assert code == 0, errors
    assert re.findall("(?i).{0,80}(?:NOSLACK|Q#7).{0,20}", output) == []
    rows = list(csv.DictReader(io.StringIO(output.removeprefix("\ufeff"))))
    filed = {
        row["case"]: json.loads(row["content"])["changes"] for row in rows if row["kind"] == "case_filed"
    }
    assert filed[case.number] == case.input | {"tax_id": "[withheld]", "why": "re [withheld]"}
    assert filed[later.number] == later.input
    assert [row["reason"] for row in rows if row["kind"] == "vote"] == ["", "Mail to [withheld] bounced"]
    assert "[withheld] was wrong" in output and "Moved to [withheld]" in output

    lines = await exported()
    assert all(value in json.dumps(lines) for value in ("NOSLACK-tax1", "NOSLACK-post", "Q#7"))
    assert [int(row["id"]) for row in rows] == [line["id"] for line in lines[: len(rows)]]
    monkeypatch.setattr(exporting, "BATCH_CHARACTERS", 1000)
    assert (await as_csv(world))[: len(rows)] == rows


async def test_a_case_that_is_erased_during_a_csv_export_is_still_screened(world, monkeypatch):
    keep_fields(world)
    await world.start()
    case = await world.in_review(order_id="A1", tax_id="NOSLACK-tax1", born="1990", why="Broken")
    await case.click("UREVIEWER1", "Deny", values={"reason": "NOSLACK-tax1 is not theirs"})
    await case.reaches(status="denied")
    facts = export.Snapshot.facts

    async def erased_first(snapshot, ids):
        await retention.sql.erase(snapshot.database, ids=[UUID(id) for id in ids])
        return await facts(snapshot, ids)

    monkeypatch.setattr(export.Snapshot, "facts", erased_first)

    during, after = await as_csv(world), await as_csv(world)

    assert [row["reason"] for row in during if row["kind"] == "vote"] == ["[withheld] is not theirs"]
    assert [row["reason"] for row in after if row["kind"] == "vote"] == ["[erased]"]
