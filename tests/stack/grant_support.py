"""Asking for timed access, and following its grant."""

from datetime import timedelta

from tests.world import Case, until

MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)
HAS_IT = {("UREQUESTER", "prod")}


async def asked(world, requester="UREQUESTER", **input):
    body = {"playbook": "refund", "requester": requester, "input": input}
    status, case = await world.api(
        "POST", "/v1/cases", body | {"key": str(len(await world.rows("select from cases")))}
    )
    assert status == 201, case
    return Case(world, case["id"], input)


async def granted(world, **input):
    case = await asked(world, **input)
    await case.approve()
    await case.reaches(status="approved")
    return case


async def reaches(case, state, undo=None):
    async def reached():
        grant = (await case.read())["grant"]
        return grant and (grant["state"], grant["undo"]) == (state, undo)

    await until(reached, f"the grant to be {state}, with its undo {undo}")


async def ended(case, groups):
    await reaches(case, "ended", "verified")
    assert groups.members == set()
    assert (await case.reaches(health="healthy"))["closed_at"]
