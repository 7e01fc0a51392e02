"""Changed workflow code takes over reviews that are open."""

import shutil

import pytest

from tests.drill.processes import serve
from tests.world import ROOT

FIRST_LINE = '        position = Position("gather")\n'
NEW_LINES = '        if workflow.patched("pause-first"):\n            await workflow.sleep(0.01)\n'


def changed_source(folder):
    for package in ("bot", "activities", "signoff", "workflows"):
        shutil.copytree(ROOT / package, folder / package)
    module = folder / "workflows/case.py"
    assert module.read_text().count(FIRST_LINE) == 1
    module.write_text(module.read_text().replace(FIRST_LINE, NEW_LINES + FIRST_LINE))
    return folder


@pytest.mark.long
async def test_a_deploy_of_patched_workflow_code_finishes_the_open_reviews(world):
    await world.start(only="bot")
    old = await serve(world, "worker")
    waiting, half_approved, questioned = [await world.in_review(amount=amount) for amount in (100, 600, 100)]
    await half_approved.approve()
    await questioned.click("UREVIEWER1", "Request info", values={"Question": "Why?"})
    for case in (half_approved, questioned):
        await case.outcomes(1)

    old.process.terminate()
    assert await old.exited() == 0
    await waiting.approve()
    await serve(world, "worker", source=changed_source(world.folder / "next"))
    await half_approved.approve("USENIOR")
    await questioned.add_facts(note="Because.")
    await questioned.approve(round=2)
    new = await world.in_review()
    await new.approve()

    patched = []
    for case in (waiting, half_approved, questioned, new):
        workflow = await case.workflow()
        await workflow.result()
        await case.reaches(status="approved", health="healthy")
        events = (await workflow.fetch_history()).events
        assert not any(event.workflow_task_failed_event_attributes.failure.message for event in events)
        patched.append(
            any(event.marker_recorded_event_attributes.marker_name == "core_patch" for event in events)
        )
    assert patched == [False, False, False, True]
    assert world.shop.posts == 4
