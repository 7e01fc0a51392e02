"""Turns a question about evidence, or a described request, into an answer. The model may help."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from bot.services import audience, messages, queries
from bot.services.context import Signoff
from bot.services.filing import playbook_named
from bot.services.messages import Said
from bot.slack.interaction import explain, is_outage
from bot.slack.views import chat
from signoff.cases.messages import Kind, Message
from signoff.model import prompt, replies
from signoff.model.claude import Claude, ModelError, Reply
from signoff.slack.client import SlackError
from signoff.store import chat_calls, outbox
from signoff.store.outbox import Queued

KINDS = (Kind.EXPLAIN_EVIDENCE, Kind.FILL_IN_FORM)
DEADLINE_SECONDS = 30
PER_HOUR = 30


async def answer(claude: Claude | None, signoff: Signoff, message: Queued) -> None:
    asked = Said(**message.data["said"])
    said = asked.model_copy(update={"id": f"{asked.id}-answer"})
    try:
        if message.kind == Kind.EXPLAIN_EVIDENCE:
            answer = await _explain(signoff, claude, said, message.data["review_id"])
        else:
            answer = await _fill_in(signoff, claude, said, message.data["playbook"])
    except Exception as error:
        if is_outage(error):
            raise
        answer = messages.privately(said, chat.just(explain(error)))
    async with signoff.database.transaction() as connection:
        await outbox.add(connection, [answer])
        await outbox.done(connection, message)


async def _fill_in(signoff: Signoff, claude: Claude | None, said: Said, name: str) -> Message:
    playbook = playbook_named(signoff, name)
    if claude is None or playbook.spec.model is None:
        return messages.privately(said, chat.empty_form(playbook))
    request = prompt.filling_in(playbook, playbook.spec.model, said.text[: chat.MAX_TEXT])
    reply = await _consult(signoff, claude, said.id, said.user, None, request)
    if isinstance(reply, str):
        return messages.privately(said, chat.empty_form(playbook, reply))
    if values := replies.form_values(playbook.spec, reply):
        return messages.privately(said, chat.filled_form(playbook, values, said.id))
    return messages.privately(said, chat.empty_form(playbook, "Claude found nothing to put in it"))


async def _explain(signoff: Signoff, claude: Claude | None, said: Said, review_id: str) -> Message:
    file, round = await queries.round_for(signoff, said.user, review_id)
    evidence, notes = await queries.evidence_of(signoff, round)
    points, because = [], ""
    # A playbook that has since turned the model off is obeyed for its older cases too.
    if claude and file.spec.model and file.today.spec.model:
        findings, question = round.proposal.findings, said.text[: chat.MAX_TEXT]
        request = prompt.explaining(file.playbook, file.spec.model, findings, evidence, notes, question)
        reply = await _consult(signoff, claude, said.id, said.user, file.case.id, request)
        if isinstance(reply, str):
            because = reply
        else:
            points = replies.points(reply, [item.tool_call_id for item in evidence])
            because = "Claude gave no answer that cites this case's evidence"
        await queries.round_for(signoff, said.user, review_id)  # Access can end while the model thinks.
    if points:
        answer = chat.by_claude(file, round, evidence, points)
    else:
        answer = chat.by_matching(file, round, evidence, said.text, because)
    if said.channel and said.thread_ts and not said.in_dm:
        with suppress(SlackError):
            if await audience.clearance_of_channel(signoff, file, said.channel) == "everything":
                return messages.in_thread(said, answer, said.channel, said.thread_ts, review_id)
    return messages.privately(said, answer)


async def _consult(
    signoff: Signoff, claude: Claude, id: str, person: str, case_id: UUID | None, request: dict[str, Any]
) -> Reply | str:
    """The model's reply, or why there is none. It is asked once, within a deadline, and only so often."""
    database = signoff.database
    if earlier := await chat_calls.find(database, id, person):
        return earlier.reply or "Claude didn't answer"
    if not await chat_calls.begin(database, id, person, case_id, PER_HOUR):
        return f"you have asked Claude {PER_HOUR} times in the last hour"
    try:
        reply = await claude.ask(request, DEADLINE_SECONDS)
    except ModelError as error:
        return f"Claude is unavailable ({error.cause})"
    await chat_calls.finish(database, id, reply)
    return reply
