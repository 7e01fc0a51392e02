"""How long single commands take. A feature that is timed once, from start to end, belongs here."""

import asyncio
import json
import statistics
import time
from pathlib import Path

from benchmarks import loans
from benchmarks.figures import Failed, Result
from benchmarks.rig import SIGNOFF, plain_environment, scratch_folder
from benchmarks.sizes import Sizes
from demo.process import child

COMMAND_SECONDS = 600


async def demo_start(sizes: Sizes) -> Result:
    """Until the sample cases have their cards: in a new folder, and then in the same one again."""
    with scratch_folder() as folder:
        first, again = await _start_demo(folder), await _start_demo(folder)
    return Result({"demo_start_seconds": first}, {"first_seconds": first, "again_seconds": again})


async def help(sizes: Sizes) -> Result:
    with scratch_folder() as folder:
        seconds = [(await run_signoff(folder, "--help"))[0] for _ in range(sizes.starts)]
    return Result({"help_seconds": statistics.median(seconds)}, {"seconds": seconds})


async def backtest(sizes: Sizes) -> Result:
    rows = sizes.backtest_rows
    with scratch_folder() as folder:
        applicants, requests = folder / "applicants.csv", folder / "requests.csv"
        loans.write_csv(requests, (loan.input for loan in loans.generate(rows, applicants)))
        env = {"LOAN_APPLICANTS": str(applicants), "SIGNOFF_PLAYBOOKS": str(loans.PLAYBOOK)}
        seconds, output = await run_signoff(folder, "backtest", "loan", str(requests), "--json", **env)
    results = [item["policy_result"] for item in json.loads(output)]
    counts = {result: results.count(result) for result in ("approve", "refer", "decline")}
    if sum(counts.values()) != rows:
        raise Failed(f"The backtest of {rows} rows gave {counts}.")
    return Result({"backtest_seconds": seconds}, {"rows": rows, "rows_per_second": rows / seconds, **counts})


async def _start_demo(folder: Path) -> float:
    async def is_ready() -> bool:
        return (folder / "data/demo.env").exists()

    command, started = [*SIGNOFF, "demo", "--data", "data", "--no-browser"], time.perf_counter()
    async with child("The demo", command, folder / "demo.log", env=plain_environment(), cwd=folder) as demo:
        await demo.until(is_ready)
        return time.perf_counter() - started


async def run_signoff(folder: Path, *arguments: str, **env: str) -> tuple[float, bytes]:
    """The seconds that a `signoff` command takes, and its output."""
    pipe, started = asyncio.subprocess.PIPE, time.perf_counter()
    process = await asyncio.create_subprocess_exec(
        *SIGNOFF, *arguments, env=plain_environment() | env, cwd=folder, stdout=pipe, stderr=pipe
    )
    try:
        output, errors = await asyncio.wait_for(process.communicate(), COMMAND_SECONDS)
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise Failed(f"`signoff {arguments[0]}` failed: {errors.decode()[-1000:]}")
    return time.perf_counter() - started, output
