"""A playbook that changes while Signoff runs."""

import hashlib
import json
import shutil

import pytest

from demo.workspace import prepare
from tests.stack.admin_support import said
from tests.world import until

pytestmark = pytest.mark.long
TOOLS = "from .parts import words\n\ndef pay(action, operation_id):\n    return f'{words.PAID} by %s'\n"


async def reloaded(world, times):
    async def logged():
        return len(await world.rows("select from events where kind = 'playbook_reloaded'")) == times

    await until(logged, f"{times} reloads")


def save(world, folder=None, **changes):
    ((folder or world.refund_folder) / "playbook.yml").write_text(json.dumps(world.playbook | changes))


async def test_a_change_is_taken_up_and_a_broken_one_changes_nothing(world):
    await world.start()
    waiting = await world.in_review()
    world.playbook["review"]["stages"] = [{"reviewers": ["@agents"], "quorum": 2}]
    save(world)
    await waiting.card(2, showing="2 of")

    broken = {
        "Did you mean 'title'?": {"titel": "Misspelt"},
        "needs CRM_URL": {"connections": world.playbook["connections"] | {"crm": {"url_env": "CRM_URL"}}},
    }
    for problem, change in broken.items():
        save(world, review=world.playbook["review"] | {"stages": [{"reviewers": ["@agents"]}]}, **change)
        await world.told("UADMIN", "was not taken up", problem)
    await (await world.file()).card(showing="2 of")

    save(world, title="Money back")
    await reloaded(world, 2)
    await (await world.file()).card(showing="Money back")
    assert len(await world.seen_by("UADMIN", "was not taken up")) == 2


async def test_going_back_to_an_earlier_version_needs_no_restart_either(world):
    first = world.playbook["title"]
    await world.start()
    world.playbook["title"] = "Money back"
    await world.restart()
    save(world, title=first)
    await reloaded(world, 1)
    await (await world.file()).card(showing=first)


@pytest.mark.parametrize("listed", ["one by one", "together"])
async def test_folders_come_go_and_break_each_by_itself(world, listed):
    other = shutil.copytree(world.refund_folder, world.folder / "other")
    save(world, other, prefix="OTHER")
    world.playbook_folders = [world.refund_folder, other] if listed == "one by one" else [world.folder]
    world.monkeypatch.setattr("tests.world.prepare", lambda sim, _: prepare(sim, [world.refund_folder]))
    await world.start()

    shutil.rmtree(other)
    if listed == "one by one":
        await world.told("UADMIN", "was not taken up", "other")
        save(world, title="Money back")
    else:
        await until(lambda: list(world.signoff.library.installed) == ["refund"], "the removal")
        save(world, shutil.copytree(world.refund_folder, other), prefix="OTHER")
        (world.refund_folder / "playbook.yml").write_text("format: [")
    await reloaded(world, 1)
    assert (await world.file("other", order_id="A1", amount=5)).number == "OTHER-1"


async def test_changed_python_runs_and_the_audit_has_the_hash_of_what_ran(world):
    world.playbook["action"] = {"label": "Pay", "run": {"python": "tools.pay"}}
    tools, part = world.refund_folder / "tools.py", world.refund_folder / "parts/words.py"
    part.parent.mkdir()
    part.write_text("PAID = 'paid'")
    tools.write_text(TOOLS % "cheque")
    await world.start()
    case = await world.in_review()

    part.write_text("PAID = 'sent'")
    await reloaded(world, 1)
    tools.write_text(TOOLS % "wire")
    await reloaded(world, 2)
    tools.write_text("def pay(:")
    await world.told("UADMIN", "was not taken up", "SyntaxError")
    await case.approve()
    await case.reaches(status="approved")

    audit = await said(world, "UADMIN", f"audit {case.number}")
    assert "sent by wire" in audit
    assert f"tools.py: {hashlib.sha256((TOOLS % 'wire').encode()).hexdigest()}" in audit
    assert f"parts/words.py: {hashlib.sha256(part.read_bytes()).hexdigest()}" in audit
