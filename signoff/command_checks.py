"""What must be asked of Slack and Postgres before the pure rules can answer a command."""

from dataclasses import replace

from signoff.cases import eligibility, handlers, seating
from signoff.cases.casefile import CaseFile
from signoff.cases.commands import DECISIONS, Command, Reassignment
from signoff.cases.eligibility import Standing
from signoff.cases.handlers import Checked
from signoff.cases.records import Case
from signoff.cases.rounds import Round
from signoff.cases.seating import Roster
from signoff.playbook import forms
from signoff.slack.directory import SECOND_OPINION_AGE, Directory
from signoff.store.cases import Cases


async def check(cases: Cases, directory: Directory, file: CaseFile, command: Command) -> Checked:
    round, standing = file.round, None
    if round and isinstance(command.details, Reassignment):
        after = handlers.reassigned(round, command.details)
        return Checked(command.id, roster=await roster_of(directory, after) if after else None)
    if round and command.kind in (*DECISIONS, "claim"):
        standing = await standing_for(directory, file, round, command)
    return Checked(command.id, standing, await duplicate_of(cases, file, command) is not None)


async def standing_for(directory: Directory, file: CaseFile, round: Round, command: Command) -> Standing:
    standing = await directory.standing(command.actor, round.reviewers)
    if eligibility.vote_for(file, round, command, standing) in eligibility.ABOUT_STANDING:
        standing = await directory.standing(command.actor, round.reviewers, SECOND_OPINION_AGE)
    if command.kind == "approve" and eligibility.is_named_twice(round, standing):
        return replace(standing, roster=await roster_of(directory, round))
    return standing


async def duplicate_of(cases: Cases, file: CaseFile, command: Command) -> Case | None:
    """The case that this one would repeat, with the command's changes."""
    case, request = file.case, handlers.revised_request(file, command) if command.changes else None
    if (
        request is None
        or (key := forms.case_key(file.today.spec, request, case.requester)) == case.request_key
    ):
        return None
    # A program's own key says which case it means, and its facts must not be lost.
    if case.keyed_by_caller and (
        file.spec.takes or (command.kind == "facts" and command.actor != case.requester)
    ):
        return None
    same = await cases.same_request(case.playbook, [key])
    return next((other for other in same if other.stands and other.id != case.id), None)


async def roster_of(directory: Directory, round: Round) -> Roster:
    groups = seating.unfinished_groups(round)
    # Each person costs a look-up, and a name with this many can't run short.
    plenty = sum(map(round.lacks, groups)) + seating.USED_BY_ONE_VOTE
    roster = Roster({}, {})

    async def may_vote(person: str) -> bool:
        return person not in round.without_a_say and await directory.account(person) == "member"

    for name in {name for group in groups for name in round.stages[group].awaited}:
        named = await directory.people([name])
        away, able = await directory.stand_ins(named), roster.people.setdefault(name, [])
        for person in sorted(named, key=away.__contains__):
            if len(able) < plenty and await may_vote(person):
                able.append(person)
                if person in away and await may_vote(away[person]):
                    roster.stand_ins[person] = away[person]
    return roster
