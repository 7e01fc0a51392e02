"""The step that answers commands and applies timers."""

from dataclasses import replace

from activities.playbook import forms
from activities.review import commands, judge, settle
from activities.review.casefile import CaseFile
from activities.review.commands import Checked
from activities.review.judge import Standing
from activities.review.records import DECISIONS, Case, Command, Round
from activities.slack.directory import SECOND_OPINION_AGE, Directory
from activities.slack.rosters import roster_of
from activities.stepping import StepRun
from activities.store.cases import Cases
from workflows.messages import Position


async def advance(run: StepRun, file: CaseFile) -> Position:
    # No lock is held while Slack is asked, so a slow answer holds up no other click.
    checked = None
    if settle.position(file).step == "advance":
        checked = await check(run.resources.cases, run.resources.directory, file, file.pending[0])
    return await run.conclude(file, lambda current: settle.settle(current, checked))


async def check(cases: Cases, directory: Directory, file: CaseFile, command: Command) -> Checked:
    round, standing = file.round, None
    if round and command.kind == "reassign":
        after = commands.reassigned(round, command.details.reviewers)
        return Checked(command.id, roster=await roster_of(directory, after, file.case.barred))
    if round and command.kind in (*DECISIONS, "claim"):
        standing = await standing_for(directory, file, round, command)
    return Checked(command.id, standing, await duplicate_of(cases, file, command) is not None)


async def standing_for(directory: Directory, file: CaseFile, round: Round, command: Command) -> Standing:
    standing = await directory.standing(command.actor, round.reviewers)
    if judge.judge(file, round, command, standing) in judge.ABOUT_STANDING:
        standing = await directory.standing(command.actor, round.reviewers, SECOND_OPINION_AGE)
    if command.kind == "approve" and judge.is_named_later(round, standing):
        return replace(standing, roster=await roster_of(directory, round, file.case.barred))
    return standing


async def duplicate_of(cases: Cases, file: CaseFile, command: Command) -> Case | None:
    """The case that this one would repeat, with the command's changes."""
    case, request = file.case, commands.revised_request(file, command) if command.details.changes else None
    if request is None or (key := forms.case_key(file.spec, request)) == case.request_key:
        return None
    # A program's own key says which case it means, and its facts must not be lost.
    if case.keyed_by_caller and (
        file.spec.takes or (command.kind == "facts" and command.actor != case.requester)
    ):
        return None
    same = await cases.same_request(case.playbook, [key])
    return next((other for other in same if other.stands and other.id != case.id), None)
