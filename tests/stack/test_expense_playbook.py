"""The shipped playbook with automatic approval and parallel groups."""

from demo.playbooks import read_demo
from tests.world import ROOT

SEEDS = {seed.key: seed for seed in read_demo(ROOT / "playbooks/expense").seeds}
MANAGER, FINANCE, LEGAL = "UREVIEWER1", "USENIOR", "UADMIN"


async def claim(world, seed, **changes):
    return await world.file("expense", SEEDS[seed].requester, **SEEDS[seed].input | changes)


async def paid(world):
    rows = await world.rows("select amount, approvers from payroll.reimbursements order by paid_at")
    return [(row["amount"], set(row["approvers"].replace(",", " ").split())) for row in rows]


async def test_policy_pays_three_small_claims_a_day_and_the_manager_gets_the_fourth(world):
    await world.use_shipped("expense")
    await world.start()
    for receipt in "ABC":
        case = await claim(world, "demo-automatic", receipt=receipt)
        await case.reaches(status="approved", decided_by="policy", health="healthy")

    fourth = await claim(world, "demo-automatic", receipt="D")
    await fourth.approve(MANAGER)

    await fourth.reaches(status="approved", decided_by="people", health="healthy")
    assert await paid(world) == [(12, {"policy"})] * 3 + [(12, {MANAGER})]


async def test_policy_doesnt_pay_a_receipt_twice(world):
    await world.use_shipped("expense")
    await world.start()
    # With no key, as from the form. Two cases with keys of their own are taken to differ.
    body = {"playbook": "expense", **SEEDS["demo-automatic"].model_dump(exclude={"key"})}
    await world.case((await world.api("POST", "/v1/cases", body))[1]["id"]).reaches(status="approved")

    again = await claim(world, "demo-automatic", amount=13)

    await again.reaches(status="awaiting_review")
    assert await paid(world) == [(12, {"policy"})]


async def test_the_demos_people_can_finish_the_seeds_that_wait(world):
    await world.use_shipped("expense")
    await world.start()
    small, large = await claim(world, "demo-manager"), await claim(world, "demo-two-groups")
    await small.approve(MANAGER)
    await small.reaches(status="approved", health="healthy")

    for count, person in enumerate((FINANCE, MANAGER, LEGAL), 1):
        await large.approve(person)
        outcomes = await large.outcomes(count)
    assert outcomes == [(FINANCE, "not_your_turn"), (MANAGER, "accepted"), (LEGAL, "accepted")]
    await large.reaches(status="awaiting_review")
    await large.approve(FINANCE)

    await large.reaches(status="approved", health="healthy")
    assert await paid(world) == [(180, {MANAGER}), (1400, {MANAGER, FINANCE, LEGAL})]
