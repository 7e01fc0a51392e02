"""The shipped playbook with no Python."""

import shutil
from datetime import timedelta

import pytest
from ruamel.yaml import YAML

from demo.playbooks import read_demo
from tests.stack.test_grants import reaches
from tests.world import ROOT, until, words

FOLDER = ROOT / "playbooks/access"


async def roles(directory, person):
    async with directory.get(f"/people/{person}/roles") as response:
        return (await response.json())["roles"]


async def test_the_manager_and_then_an_owner_approve_a_privileged_role(world):
    directory = await world.use_shipped("access")
    await world.start()
    seed = read_demo(FOLDER).seeds[0]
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


@pytest.mark.parametrize(("given", "seconds"), [({"duration": "10m"}, 600), ({}, 30 * 86400)])
async def test_a_role_ends_after_the_time_asked_for_or_else_the_default(world, given, seconds):
    directory = await world.use_shipped("access")
    await world.start()
    before = await roles(directory, "UREQUESTER")
    case = await world.file("access", system="wiki", role="editor", reason="A correction", **given)
    await case.approve("UREVIEWER1")
    await reaches(case, "live")
    assert (await case.read())["input"]["duration"] == seconds
    assert "wiki editor" in await roles(directory, "UREQUESTER")

    await case.skip(timedelta(seconds=seconds + 60))

    await reaches(case, "ended", "verified")
    assert await roles(directory, "UREQUESTER") == before


async def test_a_role_that_they_had_before_stays(world):
    directory = await world.use_shipped("access")
    await world.start()
    case = await world.file("access", system="wiki", role="viewer", reason="To read", duration="1s")
    await case.approve("UREVIEWER1")

    await (await case.workflow()).result()

    await reaches(case, "kept")
    assert "wiki viewer" in await roles(directory, "UREQUESTER")


async def test_a_seed_from_before_roles_ended_is_the_same_case_and_is_granted_for_good(world):
    directory = await world.use_shipped("access")
    earlier, yaml = shutil.copytree(FOLDER, world.folder / "access"), YAML()
    playbook = yaml.load(earlier / "playbook.yml")
    del playbook["undo"], playbook["form"]["duration"]
    yaml.dump(playbook, earlier / "playbook.yml")
    world.playbook_folders[-1] = earlier
    await world.start()
    seed = read_demo(FOLDER).seeds[0]
    case = await world.in_review("access", seed.requester, seed.key, **seed.input)

    world.playbook_folders[-1] = FOLDER
    await world.restart()
    status, again = await world.api("POST", "/v1/cases", {"playbook": "access", **seed.model_dump()})
    assert (status, again["id"]) == (200, case.number)
    for count, person in enumerate(("UREVIEWER1", "USENIOR"), 1):
        await case.approve(person)
        await case.outcomes(count)

    await case.reaches(status="approved", health="healthy", grant=None)
    assert "warehouse admin" in await roles(directory, "UREQUESTER")
