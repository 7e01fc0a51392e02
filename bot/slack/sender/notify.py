"""Turns "tell the reviewers" into messages for particular people."""

from datetime import datetime, timedelta

from bot.services import reviewers
from bot.services.context import Signoff
from bot.slack.sender.render import round_of
from signoff.cases.messages import Kind, Message
from signoff.store import cases, outbox
from signoff.store.outbox import Queued

# The reminders of cases filed together come due together. This gathers them into one message.
GATHER_REMINDERS = timedelta(minutes=1)


async def notify_reviewers(signoff: Signoff, message: Queued) -> None:
    """Notifies each awaited person once a round: in the channel, or with a card of their own."""
    file, round = await round_of(signoff, message)
    if round.state != "open":
        await outbox.done(signoff.database, message)
        return
    directory, review_channel = signoff.directory, file.today.spec.review.channel
    awaited = await reviewers.awaited(signoff, round)
    channel = await directory.channel(review_channel)
    inside = set(await directory.channel_members(channel.id)) if channel else set()
    outside = [one for one in awaited if one not in inside and await directory.account(one) == "member"]
    mentioned_by_card = await directory.people(round.awaiting) if message.data["first"] else []
    because = message.data["because"]
    if message.data["first"] and (twins := await signoff.cases.twins(file)):
        await outbox.redraw_open_cards(signoff.database, [twin.id for twin in twins])

    def mention(recipient: str, people: list[str]) -> None:
        file.queue(Kind.MENTION, recipient, str(message.id), round.review_id, people=people, because=because)

    async with signoff.database.transaction() as connection:
        new = await outbox.not_yet_notified(connection, round.review_id, awaited)
        told = awaited if because == "nudged" else new
        for person in set(outside).intersection(told):
            if person in new:
                file.queue(Kind.CARD, person, round.review_id, round.review_id)
            else:
                mention(person, [person])
        if in_thread := [one for one in told if one in inside and one not in mentioned_by_card]:
            mention(review_channel, in_thread)
        if file.changes.messages:
            await cases.touch(connection, file.case.id)
            await outbox.add(connection, file.changes.messages)
        await outbox.done(connection, message)


async def remind(signoff: Signoff, message: Queued) -> None:
    """A person gets one reminder for each of the playbook's intervals. It lists all that waits for them."""
    file, round = await round_of(signoff, message)
    awaited = []
    if round.state == "open":
        awaited = await reviewers.awaited(signoff, round)
    elif round.state == "questioned":
        awaited = [file.case.requester]
    at = datetime.fromisoformat(message.data["at"])
    gap = max((file.spec.review.remind_after or GATHER_REMINDERS) - GATHER_REMINDERS, GATHER_REMINDERS)
    async with signoff.database.transaction() as connection:
        due = await outbox.due_a_reminder(connection, awaited, at, gap)
        await outbox.add(
            connection,
            [Message(key=f"reminder:{message.id}:{one}", kind=Kind.REMINDER, recipient=one) for one in due],
        )
        await outbox.done(connection, message)
