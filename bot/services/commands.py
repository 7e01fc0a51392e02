"""The path of every command: authorise, commit, deliver. The caller acknowledges once this returns."""

import asyncio
import hashlib
from typing import Any
from uuid import UUID

from bot.services import access, identity
from bot.services.context import Signoff
from bot.services.delivery import deliver
from bot.services.errors import NoSuchCase
from signoff.cases import eligibility, timers
from signoff.cases.casefile import CaseFile
from signoff.cases.commands import DECISIONS, Command, CommandKind, Details
from signoff.cases.records import Event, ReplyTo
from signoff.command_checks import standing_for
from signoff.slack.client import SlackError
from signoff.store import cases, commands, events
from signoff.store.clock import clock

# A modal must open within three seconds of its click.
PRECHECK_SECONDS = 1.5


def command_id(*parts: object) -> str:
    """The same parts give the same id, so a redelivery is known for what it is."""
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:32]


def new_command(
    id: str,
    case_id: UUID,
    kind: CommandKind,
    actor: str,
    details: Details | None = None,
    reply_to: ReplyTo | None = None,
    review_id: str | None = None,
) -> Command[Any]:
    return Command(
        id=id,
        case_id=case_id,
        kind=kind,
        actor=actor,
        review_id=review_id,
        details=details,
        reply_to=reply_to,
        received_at=clock(),
    )


async def submit(signoff: Signoff, command: Command, refusal: str | None = None) -> Command:
    """The command as stored. Its outcome is None until the workflow has judged it."""
    if command.kind not in (*DECISIONS, "claim", "recheck"):
        await access.require(signoff, command.actor, command.kind, await signoff.cases.read(command.case_id))
    if changes := command.changes:
        spec = (await signoff.cases.read(command.case_id)).spec
        command.details = command.details.model_copy(
            update={"changes": await identity.with_ids(signoff, spec, changes)}
        )
    try:
        async with signoff.database.transaction() as connection:
            file = await signoff.cases.lock(connection, command.case_id)
            if repeated := await commands.find(connection, command.id):
                return repeated
            file.receive(command)
            if refusal := eligibility.refuse_by_state(file, command) or refusal:
                file.answer(command, refusal)
            await cases.save(connection, file)
    except NoSuchCase:
        data = {"command": command.kind, "review_id": command.review_id, "outcome": "no_such_case"}
        await events.add(
            signoff.database, Event(at=clock(), kind="command_refused", actor=command.actor, data=data)
        )
        raise
    if command.outcome is None:
        signoff.soon(deliver(signoff, command))
    return command


async def precheck(signoff: Signoff, command: Command) -> CaseFile | None:
    """Before a decision's form opens. None if it would be refused, which is then logged and told."""
    file = await signoff.cases.read(command.case_id)
    refusal = eligibility.refuse_by_state(file, command) or await _likely_refusal(signoff, file, command)
    if refusal is None:
        return file
    await submit(signoff, command, refusal)
    if file.changes.events:
        # What was due had not been applied, and the refused command won't wake the workflow for it.
        await submit(
            signoff, new_command(f"{command.id}:recheck", command.case_id, "recheck", access.SIGNOFF)
        )
    return None


async def _likely_refusal(signoff: Signoff, file: CaseFile, command: Command) -> str | None:
    timers.tick(file, command.received_at)
    if (refusal := eligibility.refuse_by_state(file, command)) or file.round is None:
        return refusal
    try:
        async with asyncio.timeout(PRECHECK_SECONDS):
            standing = await standing_for(signoff.directory, file, file.round, command)
    except TimeoutError:
        raise SlackError("unreachable") from None
    verdict = eligibility.vote_for(file, file.round, command, standing)
    return verdict if isinstance(verdict, str) and verdict != "needs_reason" else None
