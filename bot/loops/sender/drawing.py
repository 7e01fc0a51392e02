"""What a queued message should look like now."""

from dataclasses import dataclass

from activities.review.casefile import CaseFile
from activities.review.records import WITHOUT_EFFECT
from activities.store import inbox, incidents
from activities.store.absences import Absence
from activities.store.outbox import Queued
from bot.operations import audience, people, queries
from bot.operations.signoff import Signoff
from bot.slack.views import answers, away, card, notices, progress, requests
from bot.slack.views.blocks import Block, says


@dataclass(frozen=True)
class Drawing:
    """A `needed` message is posted again if deleted. One that isn't `worth_posting` is only updated."""

    text: str
    blocks: list[Block]
    needed: bool = False
    worth_posting: bool = True
    allow_open_channel: bool = False


async def draw(signoff: Signoff, message: Queued) -> Drawing:
    if "blocks" in message.data:
        return Drawing(message.data["text"], message.data["blocks"])
    if message.kind in ("absence_began", "absence_ended"):
        return await _about_an_absence(signoff, message)
    if message.case_id:
        return await _about_a_case(signoff, message, await signoff.cases.read(message.case_id))
    if message.kind == "incident":
        incident = await incidents.by_id(signoff.database, message.data["id"])
        return Drawing(*notices.incident(incident), worth_posting=incident.resolved_at is None)
    if message.kind == "bad_thresholds":
        return Drawing(*notices.bad_thresholds(**message.data))
    limit = notices.MAX_REMINDED + 1
    reviews = await people.waiting_for(signoff, message.recipient, limit)
    questions = await inbox.questions(signoff.database, message.recipient, limit)
    url = (await signoff.directory.identity())["url"]
    return Drawing(*notices.reminder(reviews, questions, url), worth_posting=bool(reviews or questions))


async def _about_an_absence(signoff: Signoff, message: Queued) -> Drawing:
    absence, reader = Absence(**message.data), message.recipient
    if message.kind == "absence_ended":
        return Drawing(*away.ended(absence, reader))
    if reader == absence.person:
        return Drawing(*away.handed_over(absence))
    return Drawing(*away.taken_over(absence, await people.waiting_for(signoff, reader, away.MAX_LISTED + 1)))


async def _about_a_case(signoff: Signoff, message: Queued, file: CaseFile) -> Drawing:
    kind, told, number = message.kind, message.data, file.case.number
    if kind == "receipt":
        return Drawing(f"Your request {number}", requests.receipt(file))
    if kind == "outcome":
        return Drawing(*requests.outcome(file, told))
    if kind in ("pending", "failure") and (operation := file.operation):
        if kind == "pending":
            return Drawing(*requests.pending(file, operation), worth_posting=operation.effect == "pending")
        with_detail = message.recipient not in file.case.barred
        return Drawing(
            *requests.failure(file, operation, with_detail=with_detail),
            worth_posting=operation.effect in WITHOUT_EFFECT,
        )
    round = await queries.round_of(signoff, file, message.review_id or told.get("review_id"))
    if kind == "answer":
        text = answers.answer(file, round, told["command"], told["outcome"])
        return Drawing(text, [says(text)])
    if round is None:
        raise LookupError(f"A {kind} message has no round")
    if kind == "question":
        waits = round.state == "questioned"
        return Drawing(f"A question about {number}", requests.question(file, round), waits, waits)
    if kind == "summons":
        return Drawing(*notices.summons(file, round, told), worth_posting=round.state == "open")
    if progress.reasoned(round) and not await audience.is_closed_to_barred(signoff, file):
        round = progress.without_reasons(round)
    return Drawing(
        card.notification(file, round),
        card.card(file, round, await people.mentions(signoff, round)),
        needed=round.state == "open",
        worth_posting=round.state == "open" or (round.state != "void" and bool(round.votes)),
        allow_open_channel=file.today.spec.review.allow_open_channel,
    )
