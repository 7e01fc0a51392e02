"""The step that answers commands and applies timers."""

from activities.step import StepRun
from signoff.cases import settle
from signoff.cases.casefile import CaseFile
from signoff.command_checks import check
from workflows.messages import Position


async def advance(run: StepRun, file: CaseFile) -> Position:
    # No lock is held while Slack is asked, so a slow answer holds up no other click.
    checked = None
    if settle.position(file).step == "advance":
        checked = await check(run.resources.cases, run.resources.directory, file, file.pending[0])
    return await run.conclude(file, lambda current: settle.settle(current, checked))
