"""The shipped playbook with no Python."""

from demo.playbooks import read_demo
from tests.world import ROOT, until, words

FOLDER = ROOT / "playbooks/access"


async def roles(directory, person):
    async with directory.get(f"/people/{person}/roles") as response:
        return (await response.json())["roles"]


async def test_the_manager_and_then_an_owner_approve_a_privileged_role(world):
    directory = await world.use_shipped("access")
    await world.start()
    [seed] = read_demo(FOLDER).seeds
    case = await world.in_review("access", seed.requester, **seed.input)
    assert "admin on warehouse for Requester" in words(await case.card())

    await case.approve("USENIOR")
    await case.approve("UREVIEWER1")
    assert await case.outcomes(2) == [("USENIOR", "not_your_turn"), ("UREVIEWER1", "accepted")]
    assert "warehouse admin" not in await roles(directory, "UREQUESTER")
    await case.approve("USENIOR")

    await case.reaches(status="approved", health="healthy")
    assert "warehouse admin" in await roles(directory, "UREQUESTER")
    assert not list(FOLDER.glob("*.py"))


async def test_a_request_for_a_colleague_goes_to_their_manager_alone(world):
    directory = await world.use_shipped("access")
    await world.start()
    await world.slack.command("UREQUESTER", "CGENERAL", "new access")
    await until(lambda: world.slack.view("UREQUESTER"), "the form")
    values = {"System": "billing", "Role": "viewer", "Reason": "Month end", "For": "Bystander"}
    assert await world.fill("UREQUESTER", values) == {}

    case = world.case("ACCESS-1")
    await case.card(showing="for <@UBYSTANDER>")
    await case.approve("UREVIEWER2")

    await case.reaches(status="approved", policy_result="approve")
    assert await roles(directory, "UBYSTANDER") == ["billing viewer"]
