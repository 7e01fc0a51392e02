"""What a queued message should look like now."""

from dataclasses import dataclass

from bot.services import access, audience, queries, reviewers
from bot.services.context import Signoff
from bot.slack.views import answers, away, card, notices, outcomes, progress, requests
from bot.slack.views.blocks import Block, is_user, says
from signoff.cases.casefile import CaseFile
from signoff.cases.records import WITHOUT_EFFECT, Round
from signoff.command_checks import duplicate_of
from signoff.store import commands, inbox, incidents
from signoff.store.absences import Absence
from signoff.store.outbox import Queued


@dataclass(frozen=True)
class Rendered:
    """A `needed` message is posted again if deleted. One that isn't `worth_posting` is only updated."""

    text: str
    blocks: list[Block]
    needed: bool = False
    worth_posting: bool = True
    allow_open_channel: bool = False
    withheld: bool = False


async def draw(signoff: Signoff, message: Queued) -> Rendered:
    if message.kind == "reply" and message.case_id and message.review_id:
        file = await signoff.cases.read(message.case_id)
        if await audience.clearance_of_channel(signoff, file, message.recipient) != "everything":
            return Rendered(answers.WITHHELD, [says(answers.WITHHELD)], withheld=True)
    if "blocks" in message.data:
        return Rendered(message.data["text"], message.data["blocks"])
    if message.kind in ("absence_began", "absence_ended"):
        return await _about_an_absence(signoff, message)
    if message.case_id:
        return await _about_a_case(signoff, message, await signoff.cases.read(message.case_id))
    if message.kind == "incident":
        incident = await incidents.by_id(signoff.database, message.data["id"])
        return Rendered(*notices.incident(incident), worth_posting=incident.resolved_at is None)
    if message.kind == "bad_thresholds":
        return Rendered(*notices.bad_thresholds(**message.data))
    limit = notices.MAX_REMINDED + 1
    reviews = await reviewers.waiting_for(signoff, message.recipient, limit)
    questions = await inbox.questions(signoff.database, message.recipient, limit)
    url = (await signoff.directory.identity())["url"]
    return Rendered(*notices.reminder(reviews, questions, url), worth_posting=bool(reviews or questions))


async def _about_an_absence(signoff: Signoff, message: Queued) -> Rendered:
    absence, reader = Absence(**message.data), message.recipient
    if message.kind == "absence_ended":
        return Rendered(*away.ended(absence, reader))
    if reader == absence.person:
        return Rendered(*away.handed_over(absence))
    return Rendered(
        *away.taken_over(absence, await reviewers.waiting_for(signoff, reader, away.MAX_LISTED + 1))
    )


async def _about_a_case(signoff: Signoff, message: Queued, file: CaseFile) -> Rendered:
    kind, told, number = message.kind, message.data, file.case.number
    if kind == "receipt":
        return Rendered(
            f"Your request {number}", requests.receipt(file, await queries.asked_for(signoff, file))
        )
    if kind in ("outcome", "pending", "failure"):
        return await _about_the_outcome(signoff, message, file)
    round = await queries.round_of(signoff, file, message.review_id or told.get("review_id"))
    if kind == "answer":
        return await _answer(signoff, message, file, round)
    if round is None:
        raise LookupError(f"A {kind} message has no round")
    if kind == "question":
        waits = round.state == "questioned"
        return Rendered(f"A question about {number}", requests.question(file, round), waits, waits)
    if kind == "summons":
        return Rendered(*notices.summons(file, round, told), worth_posting=round.state == "open")
    return await _card(signoff, message, file, round)


async def _about_the_outcome(signoff: Signoff, message: Queued, file: CaseFile) -> Rendered:
    reader, operation, still_so = message.recipient, file.operation, True
    if message.kind == "outcome" or operation is None:
        text, blocks = outcomes.outcome(file, message.data, reader)
    elif message.kind == "pending":
        (text, blocks), still_so = outcomes.pending(file, operation), operation.effect == "pending"
    else:
        text, blocks = outcomes.failure(
            file, operation, with_detail=await access.may_read(signoff, reader, file)
        )
        still_so = operation.effect in WITHOUT_EFFECT
    blocks = outcomes.with_the_request(file, blocks, await queries.asked_for(signoff, file), reader)
    return Rendered(text, blocks, worth_posting=still_so)


async def _answer(signoff: Signoff, message: Queued, file: CaseFile, round: Round | None) -> Rendered:
    told, command, other = message.data, None, None
    if told["command"] in ("facts", "edit") and told["outcome"] not in ("accepted", "waiting"):
        command = await commands.find(signoff.database, told.get("command_id", ""))
    if command and told["outcome"] == "duplicate":
        other = await duplicate_of(signoff.cases, file, command)
    text = answers.answer(file, round, told["command"], told["outcome"], other)
    return Rendered(text, [says(text), *(answers.what_was_typed(file, command.details) if command else [])])


async def _card(signoff: Signoff, message: Queued, file: CaseFile, round: Round) -> Rendered:
    if is_user(message.recipient):
        clearance = await audience.clearance_of_person(signoff, file, message.recipient)
    else:
        place = message.channel if message.ts and message.channel else message.recipient
        clearance = await audience.clearance_of_channel(signoff, file, place)
    ids = await reviewers.mentions(signoff, round)
    if clearance == "no_content":
        text, blocks = card.brief(file, round, ids)
    else:
        shown = round if clearance == "everything" else progress.without_reasons(round)
        twins = await signoff.cases.twins(file) if round.state == "open" else []
        text, blocks = card.notification(file, round), card.card(file, shown, ids, twins)
    return Rendered(
        text,
        blocks,
        needed=round.state == "open",
        worth_posting=round.state == "open" or (round.state != "void" and bool(round.votes)),
        allow_open_channel=file.today.spec.review.allow_open_channel,
        withheld=clearance == "no_content",
    )
