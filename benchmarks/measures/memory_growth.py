"""What `signoff serve` holds and does while real workflows wait for their reviews."""

import asyncio
import time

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


async def measure(sizes: Sizes) -> Result:
    few, many = sizes.waiting
    async with servers() as on, Rig(on, "signoff", many) as rig, rig.serving():
        small, large = await _idle_with(rig, few, sizes), await _idle_with(rig, many, sizes)
    if not small["idle_cores"]["service"]:
        raise Failed(f"{sizes.idle_seconds} idle seconds are too few to measure any CPU time.")
    ratios = {
        "rss_ratio": large["rss_mb"] / small["rss_mb"],
        "idle_cpu_ratio": large["idle_cores"]["service"] / small["idle_cores"]["service"],
    }
    return Result({"memory_growth": max(ratios.values())}, {**ratios, "small": small, "large": large})


async def _idle_with(rig: Rig, waiting: int, sizes: Sizes) -> Json:
    driver, started = Driver(rig), time.perf_counter()
    await repeat(lambda _: driver.to_review(), waiting - rig.slack.cards_posted, sizes.concurrency)
    await rig.settle()
    filing_seconds = time.perf_counter() - started
    await rig.database.execute(POSTPONE_FIRST_LOOKS)
    await asyncio.sleep(REST_SECONDS)
    before = rig.cpu_seconds()
    await asyncio.sleep(sizes.idle_seconds)
    return {
        "idle_cores": {
            name: (now - before[name]) / sizes.idle_seconds for name, now in rig.cpu_seconds().items()
        },
        "rss_mb": rig.process.memory_info().rss / 2**20,
        "waiting": await rig.value("select count(*) from cases where status = 'awaiting_review'"),
        "filing_seconds": filing_seconds,
    }
