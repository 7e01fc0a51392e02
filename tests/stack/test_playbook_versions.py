"""One version of a playbook is in force, whatever each process's folders hold."""

import io
import shutil
from datetime import timedelta

import pytest

from bot.loops.playbooks import PlaybookReloader
from bot.services.admin import exporting
from signoff.store import deploys
from signoff.store.export import Selection
from tests.drill.processes import serve
from tests.shop import THRESHOLDS
from tests.stack.admin_support import change, said
from tests.stack.test_filing import file_in_slack, request
from tests.world import ROOT, until


@pytest.fixture(autouse=True)
def folders_of_its_own(monkeypatch):
    """The processes here share one folder. The test's own keeps what it started with, as in an image."""

    async def nothing(_):
        pass

    monkeypatch.setattr(PlaybookReloader, "poll", nothing)


def set_quorum(world, quorum):
    world.playbook["review"]["stages"] = [{"reviewers": ["@agents"], "quorum": quorum}]


async def stop(running):
    running.process.terminate()
    assert await running.exited() == 0


async def test_an_older_process_applies_the_newer_quorum_and_open_cards_are_replaced(world):
    set_quorum(world, 1)
    await world.start()
    waiting = await world.in_review()
    old_card = await waiting.card()

    set_quorum(world, 2)
    await world.configure()
    await stop(await serve(world, "worker"))

    await waiting.card(2, showing="2 of")
    await waiting.card(1, showing="the review's stages changed")
    assert old_card["ts"] == (await waiting.card(1))["ts"]
    await waiting.click("UREVIEWER1", "Deny", round=2, values={"reason": "No"})
    await waiting.reaches(status="denied")
    case = await world.in_review()
    await case.approve()
    await case.card(showing="1 more of")
    assert world.shop.posts == 0
    assert await world.rows(
        "select from cases c join playbook_states s on s.installed_hash = c.playbook_hash where number = %s",
        case.number,
    )


@pytest.mark.long
async def test_an_older_process_that_restarts_takes_over_only_once_the_newer_is_gone(world, monkeypatch):
    set_quorum(world, 1)
    await world.start()
    set_quorum(world, 2)
    await world.configure()
    newer = await serve(world, "worker")
    set_quorum(world, 1)

    await world.restart()

    case = await world.in_review()
    await case.card(showing="2 of")
    await stop(newer)
    assert "2 of" in str(await (await world.in_review()).card()), "It may only be restarting"
    monkeypatch.setattr(deploys, "GONE_AFTER", timedelta(0))
    await case.approve(round=2)
    await case.reaches(status="approved")


async def test_a_renamed_folder_keeps_its_keys_policy_pause_and_tools(world):
    (world.folder / "refund/tools.py").write_text(
        "def note(order_id):\n    return {'text': 'from the folder'}\n"
    )
    world.playbook["evidence"]["note"] = {"python": "tools.note", "with": {"order_id": "${request.order_id}"}}
    await world.start()
    paid = await world.in_review(key="k1", order_id="A1", amount=100)
    await paid.approve()
    await paid.reaches(status="approved")
    await file_in_slack(world, "UREQUESTER", "B2")
    await change(world, "policy set refund north.usual_days=40")
    await change(world, "pause refund", "Month end")
    held = world.case("REFUND-2")
    await held.approve(round=2)
    await held.held()
    await world.stop()

    world.refund_folder = world.refund_folder.rename(world.folder / "refunds")
    world.playbook_folders = [world.refund_folder]
    await world.start()

    status, again = await world.api("POST", "/v1/cases", request(playbook="refunds"))
    assert (status, again["id"], again["playbook"]) == (200, "REFUND-1", "refunds")
    assert "already on file as *REFUND-2*" in await file_in_slack(world, "UREQUESTER", "B2")
    assert "40" in await said(world, "UADMIN", "policy show refunds")
    assert "Month end" in await said(world, "UADMIN", "policy history refunds")
    await held.add_facts(note="Look again.")
    assert "missing" not in str(await held.card(3))
    await held.approve(round=3)
    await held.held()
    assert "Month end" in await change(world, "resume refunds")
    await held.reaches(status="approved")
    assert world.shop.posts == 2
    exported = io.BytesIO()
    await exporting.write(world.signoff, "cli:test", Selection(playbook="refunds"), False, exported)
    assert exported.getvalue().count(b"case_filed") == 2


async def test_a_removed_playbook_takes_no_requests_and_its_cases_can_be_operated(world):
    await world.start()
    case = await world.in_review()
    await world.stop()
    world.playbook_folders = [ROOT / "playbooks/loan"]
    await world.start()

    assert (await world.api("POST", "/v1/cases", request()))[0] == 400
    await change(world, "pause refund")
    await case.approve()
    await case.held()
    assert case.number in await said(world, "UADMIN", "list refund")
    await change(world, "resume refund")
    await case.reaches(status="approved")


async def test_a_threshold_change_voids_a_held_approval_before_the_resume(world):
    await world.start()
    await change(world, "pause refund")
    affected, other = await world.in_review(region="north"), await world.in_review(region="south")
    for case in (affected, other):
        await case.approve()
        await case.held()

    await change(world, "policy set refund north.usual_days=3")

    assert await affected.ended_because() == "policy_changed"
    await affected.card(2)
    await until(lambda: world.rows("select from rounds where state = 'approved' and policy_checked = 3"))
    assert (await other.read())["status"] == "acting"


async def test_an_older_process_that_restarts_leaves_a_newer_thresholds_file_in_force(world):
    await world.start()
    await world.stop()
    newer = shutil.copytree(world.refund_folder, world.folder / "newer/refund")
    (newer / "thresholds.csv").write_text(THRESHOLDS.replace("north,30", "north,3"))
    world.monkeypatch.setenv("SIGNOFF_PLAYBOOKS", str(newer))
    running = await serve(world, "worker")

    await world.start()
    assert await world.rows("select policy_version from playbook_states") == [{"policy_version": 2}]

    await stop(running)
    await world.restart()
    assert await world.rows("select policy_version from playbook_states") == [{"policy_version": 3}]
