"""Where a case stands. It is read from Postgres, with no model."""

import contextlib
from dataclasses import dataclass
from uuid import UUID

from bot.services import access, messages, queries, reviewers
from bot.services.context import Signoff
from bot.services.errors import Forbidden, NoSuchCase
from bot.services.messages import Answer
from bot.slack import intents
from bot.slack.intents import Intent
from bot.slack.interaction import Ack, Handler, Interaction
from bot.slack.views import answers, chat, status
from bot.slack.views.blocks import modal
from signoff.cases.casefile import CaseFile
from signoff.store import inbox


@dataclass(frozen=True)
class Report:
    """`public` is there when the question was about one case that the asker has a part in."""

    private: Answer
    public: Answer | None = None


async def slash_status(command: Interaction, text: str) -> Ack:
    intent = intents.read(text, command.signoff.library.in_use.values())
    answer = (await report(command.signoff, command.user, intent)).private
    return {"text": answer.text, "blocks": answer.blocks}


async def report(signoff: Signoff, person: str, intent: Intent, in_thread_of: UUID | None = None) -> Report:
    if intent.kind == "queue":
        return Report(status.queue(await reviewers.waiting_for(signoff, person, status.MAX_CHOICES), person))
    meant: list[UUID | str] = list(intent.numbers)
    if not meant and in_thread_of:
        with contextlib.suppress(NoSuchCase, Forbidden):
            file = await queries.case_for(signoff, person, "status", in_thread_of)
            return await _about(signoff, person, file)
    if not meant:
        own = await inbox.requests(signoff.database, person, intent.playbooks, status.MAX_CHOICES + 1)
        likely = [one for one in own if one.closed_at is None] or own
        if len(likely) != 1:
            return Report(status.choices(own) if own else status.no_requests())
        meant = [likely[0].id]
    files = []
    for case in meant:
        with contextlib.suppress(NoSuchCase, Forbidden):
            files.append(await queries.case_for(signoff, person, "status", case))
    if len(files) == 1:
        return await _about(signoff, person, files[0])
    return Report(status.choices([one.case for one in files]) if files else chat.just(answers.NO_SUCH_CASE))


async def _about(signoff: Signoff, person: str, file: CaseFile) -> Report:
    return Report(await _in_private(signoff, person, file), status.in_public(file, person))


async def show_status(click: Interaction) -> None:
    file = await queries.case_for(click.signoff, click.user, "status", UUID(click.action["value"]))
    answer = await _in_private(click.signoff, click.user, file)
    if click.view:
        await click.show(modal(file.case.number, answer.blocks))
    else:
        await messages.send(click.signoff, messages.privately(click.said(), answer))


async def list_requests(click: Interaction) -> None:
    own = await inbox.requests(click.signoff.database, click.user, [], status.MAX_CHOICES + 1)
    answer = status.choices(own, "Your requests") if own else status.no_requests()
    await messages.send(click.signoff, messages.privately(click.said(), answer))


async def _in_private(signoff: Signoff, person: str, file: CaseFile) -> Answer:
    round = file.round
    ids = await reviewers.mentions(signoff, round) if round else {}
    if person == file.case.requester:
        return status.for_requester(file, ids)
    if not round or not await access.may_read(signoff, person, file):
        return status.for_others(file, ids, may_open=False, awaited=False)
    awaited = round.state == "open" and person in await reviewers.awaited(signoff, round)
    return status.for_others(file, ids, may_open=True, awaited=awaited)


ACTIONS: dict[str, Handler] = {"show_status": show_status, "list_requests": list_requests}
FORMS: dict[str, Handler] = {}
