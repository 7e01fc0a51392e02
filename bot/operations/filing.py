"""Files a request: the command that makes a case."""

import contextlib
import uuid
from collections.abc import Mapping
from dataclasses import dataclass

from psycopg.errors import UniqueViolation

from activities.playbook import forms
from activities.playbook.errors import nearest
from activities.playbook.load import Playbook
from activities.review.casefile import CaseFile, Today
from activities.review.records import Case, Command, Details, Values
from activities.slack.client import SlackError
from activities.store import cases, commands
from activities.store.cases import clock
from bot.operations.access import PROGRAM
from bot.operations.commands import new_command
from bot.operations.delivery import deliver
from bot.operations.errors import Forbidden, InputError, KeyConflict
from bot.operations.signoff import Signoff


@dataclass(frozen=True)
class Filing:
    """`id` names this attempt to file, so that its redelivery finds the same case."""

    id: str
    actor: str
    playbook: str
    requester: str
    input: Mapping[str, object]
    key: str | None = None


@dataclass(frozen=True)
class Filed:
    file: CaseFile
    created: bool


def playbook_named(signoff: Signoff, name: str) -> Playbook:
    installed = signoff.library.installed
    if name not in installed:
        raise InputError({"playbook": f"There is no such playbook. {nearest(name, installed)}"})
    return installed[name]


async def file_request(signoff: Signoff, filing: Filing) -> Filed:
    playbook = playbook_named(signoff, filing.playbook)
    request = forms.clean(playbook.spec.form, filing.input)
    requester = await _requester(signoff, filing)
    try:
        return await _file(signoff, filing, playbook, requester, request)
    except UniqueViolation:
        # Someone filed the same request in the same moment, and theirs is there to be found now.
        return await _file(signoff, filing, playbook, requester, request)


async def _requester(signoff: Signoff, filing: Filing) -> str:
    requester = filing.requester
    if "@" in requester:
        people = await signoff.directory.people([requester.lower()])
        if not people:
            raise InputError({"requester": "Nobody in the Slack workspace has this email."})
        requester = people[0]
    # An outage of Slack is no reason to lose a request, and reviewers see who it is from.
    with contextlib.suppress(SlackError):
        account = await signoff.directory.account(requester)
        if filing.actor == PROGRAM and account in (None, "deactivated"):
            raise InputError({"requester": "This is not an active account in the Slack workspace."})
        if filing.actor != PROGRAM and account not in ("member", "guest"):
            raise Forbidden
    return requester


async def _file(
    signoff: Signoff, filing: Filing, playbook: Playbook, requester: str, request: Values
) -> Filed:
    database, by_caller = signoff.database, filing.key is not None
    key = filing.key or forms.case_key(playbook.spec, request)
    existing, holds_key = await cases.by_key(database, playbook.name, key, keyed_by_caller=by_caller) or (
        None,
        False,
    )
    if existing and (repeated := await commands.find(database, filing.id)):
        return Filed(await signoff.cases.read(repeated.case_id), created=True)
    # Only a person files anew. From a program, the same request is a redelivery.
    if existing and (holds_key or filing.actor == PROGRAM):
        await _file_again(signoff, existing, requester, request)
        return Filed(await signoff.cases.read(existing.id), created=False)
    now = clock()
    case = Case(
        id=uuid.uuid4(),
        number="",
        playbook=playbook.name,
        playbook_hash=playbook.hash,
        key=key,
        keyed_by_caller=by_caller,
        previous=existing.number if existing else None,
        requester=requester,
        barred=[requester],
        request=request,
        created_at=now,
        deadline=now + playbook.spec.review.deadline,
        progress_at=now,
        watch_at=now + signoff.settings.watch_after,
    )
    start = new_command(filing.id, case.id, "start", filing.actor, Details(changes=request))
    file = await _create(signoff, playbook, case, start)
    signoff.soon(deliver(signoff, start))
    return Filed(file, created=True)


async def _create(signoff: Signoff, playbook: Playbook, case: Case, start: Command) -> CaseFile:
    file = CaseFile(case, playbook, Today(playbook.spec, {}, 0, paused=False), case.created_at)
    file.receive(start)
    file.log(
        "case_filed",
        start.actor,
        requester=case.requester,
        playbook_hash=playbook.hash,
        previous=case.previous,
    )
    file.show("receipt", case.requester, str(case.id))
    async with signoff.database.transaction() as connection:
        case.number = await cases.insert(connection, case, playbook.spec.prefix)
        await cases.save(connection, file)
    return file


async def _file_again(signoff: Signoff, case: Case, requester: str, request: Values) -> None:
    if case.keyed_by_caller:
        first = await commands.start_of(signoff.database, case.id)
        if (case.requester, first.details.changes) != (requester, request):
            raise KeyConflict(f"This key belongs to {case.number}, which has another requester or input.")
    elif requester not in case.barred and case.closed_at is None:
        # Whoever asks for the same thing can't be the one to approve it.
        async with signoff.cases.changing(case.id) as file:
            file.case.barred.append(requester)
            file.log("filed_again", requester)
