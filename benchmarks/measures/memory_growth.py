"""What `signoff serve` holds and does while real workflows wait for their reviews."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from benchmarks.driver import Driver, repeat
from benchmarks.figures import Failed, Json, Result
from benchmarks.rig import Rig, servers
from benchmarks.sizes import Sizes

# The watcher looks at each case once, a minute after it changed. That is part of filing and not of
# waiting, so those looks are moved out of the way.
POSTPONE_FIRST_LOOKS = """
    update cases set watch_at = watch_at + interval '1 hour' where watch_at < now() + interval '5 minutes'
"""
REST_SECONDS = 15
IN_REVIEW = "select count(*) from cases where status = 'awaiting_review'"


async def measure(sizes: Sizes) -> Result:
    async with servers() as on, Rig(on, "signoff", max(sizes.waiting)) as rig, rig.serving():
        driver = Driver(rig)
        return await growth("memory_growth", rig, lambda _: driver.to_review(), IN_REVIEW, sizes)


async def growth(
    name: str, rig: Rig, file_one: Callable[[int], Awaitable[object]], counting: str, sizes: Sizes
) -> Result:
    """Compares few waiting cases with many. `counting` is a query for how many wait as they should."""

    async def idle_with(wanted: int) -> Json:
        started = time.perf_counter()
        await repeat(file_one, wanted - await rig.value(counting), sizes.concurrency)
        await rig.settle()
        figures = {"filing_seconds": time.perf_counter() - started, **await _idle(rig, sizes)}
        if (waiting := await rig.value(counting)) != wanted:
            raise Failed(f"{waiting} cases wait, not {wanted}.")
        return figures | {"waiting": waiting}

    few, many = sizes.waiting
    small, large = await idle_with(few), await idle_with(many)
    if not small["idle_cores"]["service"]:
        raise Failed(f"{sizes.idle_seconds} idle seconds are too few to measure any CPU time.")
    ratios = {
        "rss_ratio": large["rss_mb"] / small["rss_mb"],
        "idle_cpu_ratio": large["idle_cores"]["service"] / small["idle_cores"]["service"],
    }
    return Result({name: max(ratios.values())}, {**ratios, "small": small, "large": large})


async def _idle(rig: Rig, sizes: Sizes) -> Json:
    await rig.database.execute(POSTPONE_FIRST_LOOKS)
    await asyncio.sleep(REST_SECONDS)
    before = rig.cpu_seconds()
    await asyncio.sleep(sizes.idle_seconds)
    return {
        "idle_cores": {
            name: (now - before[name]) / sizes.idle_seconds for name, now in rig.cpu_seconds().items()
        },
        "rss_mb": rig.process.memory_info().rss / 2**20,
    }
