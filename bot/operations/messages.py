"""Asks the sender for something in Slack that no change to a case brings about."""

from activities.review.records import ANSWER, Message
from activities.store import outbox
from bot.operations import queries
from bot.operations.signoff import Signoff


async def send_file(signoff: Signoff, request_id: str, person: str, review_id: str, file_id: str) -> None:
    file, _ = await queries.round_for(signoff, person, review_id)
    message = Message(
        key=f"file:{request_id}",
        kind="file",
        recipient=person,
        case_id=file.case.id,
        data={"file_id": file_id},
        priority=ANSWER,
    )
    await outbox.add(signoff.database, [message])


async def restore(signoff: Signoff, channel: str, ts: str) -> None:
    """After a message was deleted. If it is still needed, the sender posts it again."""
    if message := await queries.message_at(signoff, channel, ts):
        await outbox.redraw(signoff.database, [message.key])
