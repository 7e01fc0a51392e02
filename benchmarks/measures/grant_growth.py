"""What `signoff serve` holds and does while real workflows wait for their grants to end."""

import itertools

from benchmarks.driver import Driver
from benchmarks.figures import Result
from benchmarks.loans import REQUESTERS, ROOT
from benchmarks.measures.memory_growth import growth
from benchmarks.rig import Rig, servers
from benchmarks.sizes import Sizes

PLAYBOOK = ROOT / "benchmarks/grant"
LIVE = "select count(*) from grants where state = 'live'"


async def measure(sizes: Sizes) -> Result:
    async with servers() as on, Rig(on, "signoff", playbook=PLAYBOOK) as rig, rig.serving():
        driver, numbers = Driver(rig), itertools.count()

        async def grant(_: int) -> None:
            number = next(numbers)
            group = f"group-{number}"
            await driver.by_policy(REQUESTERS[number % len(REQUESTERS)], group, {"group": group})

        return await growth("grant_growth", rig, grant, LIVE, sizes)
