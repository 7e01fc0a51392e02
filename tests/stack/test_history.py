"""What reaches Temporal's history, and how much."""

import pytest
from temporalio.client import WorkflowExecutionStatus

from activities.worker import STEPS
from tests.world import until
from workflows.case import MAX_HISTORY_EVENTS
from workflows.steps import TIMEOUTS


def test_the_workflow_and_the_worker_agree_on_the_steps():
    assert {step.__name__ for step in STEPS} == set(TIMEOUTS)


@pytest.mark.timeout(300)
@pytest.mark.parametrize(
    ("rounds", "most_events"), [(10, 40), pytest.param(500, MAX_HISTORY_EVENTS, marks=pytest.mark.long)]
)
async def test_a_case_with_many_rounds_continues_as_new_and_still_refuses_its_first_decision(
    world, monkeypatch, rounds, most_events
):
    monkeypatch.setattr("workflows.case.MAX_HISTORY_EVENTS", most_events)
    await world.start()
    case = await world.in_review(amount=600)
    workflow, first_card = await case.workflow(), await case.card()
    first_run = (await workflow.describe()).run_id
    await world.click("UREVIEWER1", first_card, "Approve", action_ts="1800000000.000001")
    await case.outcomes(1)
    connection = await world.stack.enter_async_context(await world.signoff.database.connect())

    async def round_is(number):
        return await (await connection.execute("select 1 from cases where round = %s", [number])).fetchone()

    for number in range(2, rounds + 1):
        await case.add_facts(note=f"Update {number}")
        await until(lambda number=number: round_is(number), pause=0.005)
    await world.click("UREVIEWER1", first_card, "Approve", action_ts="1800000000.000001")
    await world.click("UREVIEWER1", first_card, "Approve")

    assert await case.outcomes(2) == [("UREVIEWER1", "accepted"), ("UREVIEWER1", "stale")]
    earlier = world.temporal.get_workflow_handle(workflow.id, run_id=first_run)
    assert (await earlier.describe()).status == WorkflowExecutionStatus.CONTINUED_AS_NEW
    assert "Approved by" not in str(await case.card(rounds))
    await case.approve("UREVIEWER1", round=rounds)
    await case.approve("USENIOR", round=rounds)
    await case.reaches(status="approved", round=rounds)
    assert len(world.shop.refunds) == 1
