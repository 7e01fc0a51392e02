"""The step that answers commands and applies timers."""

from activities.playbook import forms
from activities.review import commands, judge, settle
from activities.review.casefile import CaseFile
from activities.review.commands import Checked
from activities.review.judge import Standing
from activities.review.records import Command, Round
from activities.slack.directory import SECOND_OPINION_AGE, Directory
from activities.stepping import StepRun
from activities.store import cases
from workflows.messages import Position


async def advance(run: StepRun, file: CaseFile) -> Position:
    # No lock is held while Slack is asked, so a slow answer holds up no other click.
    checked = await _check_next_command(run, file)
    return await run.conclude(file, lambda current: settle.settle(current, checked))


async def standing_for(directory: Directory, file: CaseFile, round: Round, command: Command) -> Standing:
    standing = await directory.standing(command.actor, round.reviewers)
    if judge.judge(file, round, command, standing) in judge.ABOUT_STANDING:
        return await directory.standing(command.actor, round.reviewers, SECOND_OPINION_AGE)
    return standing


async def _check_next_command(run: StepRun, file: CaseFile) -> Checked | None:
    if settle.position(file).step != "advance":
        return None
    command, standing = file.pending[0], None
    if command.kind != "facts" and file.round:
        standing = await standing_for(run.resources.directory, file, file.round, command)
    return Checked(command.id, standing, await _duplicates_a_case(run, file, command))


async def _duplicates_a_case(run: StepRun, file: CaseFile, command: Command) -> bool:
    case = file.case
    if case.keyed_by_caller or not command.details.changes:
        return False
    request = commands.revised_request(file, command)
    key = forms.case_key(file.spec, request) if request else case.key
    found = await cases.by_key(run.resources.database, case.playbook, key, keyed_by_caller=False)
    return found is not None and found[1] and found[0].id != case.id
