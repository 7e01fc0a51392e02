"""Mentions and DMs. Each gets one answer, which is stored before Slack is acknowledged."""

import contextlib
from typing import Any
from uuid import UUID

from bot.services import messages, queries, reviewers
from bot.services.commands import command_id
from bot.services.context import Signoff
from bot.services.errors import Forbidden
from bot.services.filing import offered_to
from bot.services.messages import Answer, Said
from bot.slack import intents, requests, status
from bot.slack.intents import Intent
from bot.slack.interaction import explain, is_outage
from bot.slack.views import chat
from signoff.cases.messages import Kind, Message
from signoff.cases.records import Attachment
from signoff.store.outbox import Queued


async def hear(signoff: Signoff, event: dict[str, Any]) -> None:
    bot = (await signoff.directory.identity())["user_id"]
    text = event.get("text") or ""
    said = Said(
        id=command_id(event["channel"], event["ts"]),
        user=event["user"],
        channel=event["channel"],
        thread_ts=event.get("thread_ts"),
        text=intents.readable(text.replace(f"<@{bot}>", "")),
        files=[Attachment(id=file["id"], name=file.get("name") or "file") for file in event.get("files", [])],
    )
    if await messages.is_answered(signoff, said):
        return
    intent = intents.read(intents.normalise(text), signoff.library.in_use.values())
    try:
        answers = await _answer(signoff, said, intent, event["ts"])
    except Exception as error:
        if is_outage(error):
            raise  # Slack delivers it again.
        answers = [messages.privately(said, chat.just(explain(error)))]
    await messages.send(signoff, *answers)


async def _answer(signoff: Signoff, said: Said, intent: Intent, ts: str) -> list[Message]:
    parent = await messages.parent_of(signoff, said)
    case_id = parent.case_id if parent else None
    if intent.only_status and not said.files:
        return await _status(signoff, said, intent, ts, case_id)
    answers = await _in_thread(signoff, said, intent, parent, case_id) if parent and case_id else None
    if answers is not None:
        return answers
    if said.files and said.in_dm:
        own = await reviewers.filed_by(signoff, said.user, chat.MAX_CHOICES)
        return [messages.privately(said, chat.which_case(said, own))]
    if intent.kind in ("status", "queue"):
        return await _status(signoff, said, intent, ts, case_id)
    if intent.kind == "new":
        await requests.require_colleague(signoff, said.user)
        return [await requests.offer_form(signoff, said, intent)]
    return [messages.privately(said, await _small_talk(signoff, said, intent))]


async def _in_thread(
    signoff: Signoff, said: Said, intent: Intent, parent: Queued, case_id: UUID
) -> list[Message] | None:
    """None when the thread makes no difference to what is meant."""
    if parent.kind == Kind.CARD and parent.review_id:
        if intent.kind in ("decide", "help", "thanks"):
            return [messages.privately(said, await _small_talk(signoff, said, intent))]
        file, _ = await queries.round_for(signoff, said.user, parent.review_id)
        if intent.has_id and file.case.number not in intent.numbers:
            return None
        return [messages.for_the_model(Kind.EXPLAIN_EVIDENCE, said, case_id, review_id=parent.review_id)]
    file = await signoff.cases.read(case_id)
    if not said.in_dm or said.user != file.case.requester:
        return None
    round = file.round
    # A late afterthought must not cost the votes of a later round without a word.
    answers = (
        parent.kind == Kind.QUESTION and round and (round.review_id == parent.review_id or not round.votes)
    )
    says_nothing = intent.kind in ("thanks", "help") and not said.files
    if (answers and not says_nothing) or (parent.kind == Kind.RECEIPT and said.files):
        await requests.add_said(signoff, said, case_id)
        return []
    if says_nothing and not answers:
        return None
    return [messages.privately(said, chat.add_or_ask(said, file))]


async def _status(
    signoff: Signoff, said: Said, intent: Intent, ts: str, case_id: UUID | None
) -> list[Message]:
    about = case_id or await messages.subject_of_thread(signoff, said)
    report = await status.report(signoff, said.user, intent, about)
    answers = [messages.privately(said, report.private)]
    if report.public and not said.in_dm:
        channel = await signoff.directory.channel(said.channel or "")
        if channel and not channel.shared:
            answers.append(messages.in_thread(said, report.public, channel.id, said.thread_ts or ts))
    return answers


async def _small_talk(signoff: Signoff, said: Said, intent: Intent) -> Answer:
    if intent.kind == "decide":
        return chat.just(chat.NOT_A_DECISION)
    if intent.kind == "thanks":
        return chat.just("You're welcome. I changed nothing.")
    if intent.kind == "unclear" and said.in_dm:
        own = await reviewers.filed_by(signoff, said.user, chat.MAX_CHOICES)
        if questioned := [one for one in own if one.status == "awaiting_info"]:
            return chat.which_case(said, questioned, "Is that your answer to a reviewer's question?")
    playbooks = []
    with contextlib.suppress(Forbidden):
        await requests.require_colleague(signoff, said.user)
        playbooks = list((await offered_to(signoff, said.user)).values())
    return chat.guide(said, playbooks, understood=intent.kind == "help")
