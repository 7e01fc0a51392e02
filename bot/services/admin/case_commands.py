"""An admin's commands to one case: cancel, reassign, retry and resolve."""

import asyncio
from typing import Literal
from uuid import UUID

from pydantic import BaseModel

from bot.services import queries
from bot.services.admin.inputs import Refused, checked_reason, person_called
from bot.services.commands import new_command, submit
from bot.services.context import Signoff
from signoff.cases import eligibility, handlers
from signoff.cases.casefile import CaseFile
from signoff.cases.commands import DETAILS, Command
from signoff.cases.records import ReplyTo
from signoff.command_checks import check
from signoff.store import cases

Kind = Literal["cancel", "reassign", "retry", "resolve"]
MAX_REVIEWERS = 20


class CaseChange(BaseModel):
    kind: Kind
    case_id: UUID
    reviewers: list[str] = []
    happened: bool = False
    operation_id: str | None = None
    shown_state: str = ""

    @property
    def consequence(self) -> str:
        if self.kind == "resolve" and self.happened:
            return "You vouch that its action took effect. The case closes, marked as unverified."
        return {
            "cancel": "The case ends for good, and its requester is told.",
            "reassign": "They take the place of this stage's reviewers. Approvals so far stand.",
            "retry": "The case goes on from where it stopped. If its action failed, it goes back to review.",
            "resolve": "You confirm that its action took no effect, and never will. If the destination still "
            "shows it as under way, cancel it there first, or a new approval could double it.",
        }[self.kind]


async def propose(
    signoff: Signoff,
    actor: str,
    kind: Kind,
    case: UUID | str,
    people: list[str],
    happened: bool = False,
) -> tuple[CaseFile, CaseChange, str | None]:
    """The case, the change to confirm, and any refusal that it would get now. Changes nothing."""
    file = await queries.case_for(signoff, actor, kind, case)
    change = CaseChange(
        kind=kind, case_id=file.case.id, happened=happened, operation_id=file.case.operation_id
    )
    change.shown_state = eligibility.state_of(file)
    if kind == "reassign":
        change.reviewers = await _new_reviewers(signoff, actor, people)
    copy, command = await signoff.cases.read(file.case.id), _command("preview", actor, change, "", None)
    refusal = eligibility.refuse_by_state(copy, command) or handlers.apply(
        copy, command, await check(signoff.cases, signoff.directory, copy, command)
    )
    return file, change, refusal


async def take(
    signoff: Signoff, id: str, actor: str, change: CaseChange, reason: str, reply_to: ReplyTo | None = None
) -> Command:
    command = _command(id, actor, change, checked_reason(reason), reply_to)
    if change.kind == "reassign":
        await queries.case_for(signoff, actor, change.kind, change.case_id)
        await _new_reviewers(signoff, actor, change.reviewers)
    return await submit(signoff, command)


async def outcome_of(signoff: Signoff, command: Command, seconds: float) -> str | None:
    """None if no worker has answered the command in that time. It stays stored, and is answered later."""
    deadline = asyncio.get_running_loop().time() + seconds
    while command.outcome is None and asyncio.get_running_loop().time() < deadline:
        await asyncio.sleep(0.1)
        command = await cases.command(signoff.database, command.id) or command
    return command.outcome


def _command(id: str, actor: str, change: CaseChange, reason: str, reply_to: ReplyTo | None) -> Command:
    details = DETAILS[change.kind](reason=reason, **change.model_dump())
    return new_command(id, change.case_id, change.kind, actor, details, reply_to)


async def _new_reviewers(signoff: Signoff, actor: str, names: list[str]) -> list[str]:
    if not 1 <= len(names) <= MAX_REVIEWERS:
        raise Refused(f"Name 1 to {MAX_REVIEWERS} people, each by a mention, a Slack user id or an email.")
    people = list(dict.fromkeys([await person_called(signoff, name) for name in names]))
    if actor in (*people, *(await signoff.directory.stand_ins(people)).values()):
        raise Refused(
            "You can't reassign a case to yourself, or to someone whom you stand in for: "
            "being an admin doesn't make you a reviewer."
        )
    for person in people:
        account = await signoff.directory.account(person)
        if account != "member":
            found = f"a{'n' * (account == 'external')} {account} account" if account else "unknown to Slack"
            raise Refused(f"{person} is {found}. Only active full members can review.")
    return people
