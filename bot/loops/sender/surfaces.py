"""App Home, and the answers to commands that were given in a modal or on Home."""

from activities.review.records import DECISIONS, OpenView
from activities.slack.client import SlackError, call
from activities.store import absences, inbox, outbox
from activities.store.outbox import Queued
from bot.loops.sender.drawing import draw
from bot.loops.sender.posting import NO_PLACE
from bot.operations import people
from bot.operations.signoff import Signoff
from bot.slack import desk
from bot.slack.views import home
from bot.slack.views.blocks import Block, modal, says


async def publish_home(signoff: Signoff, message: Queued) -> None:
    view = home.home(await _contents(signoff, message))
    try:
        await call(signoff.slack.views_publish(user_id=message.recipient, view=view))
    except SlackError as error:
        if error.code not in NO_PLACE:
            raise
    await outbox.done(signoff.database, message)


async def answer_in_view(signoff: Signoff, message: Queued) -> bool:
    """False when the message isn't for a view, or the person has closed it or moved on in it."""
    if message.kind != "answer" or not message.data.get("view") or message.ts or message.posting_since:
        return False
    view, text = OpenView(**message.data["view"]), (await draw(signoff, message)).text
    if view.type == "home":
        await outbox.show_home(signoff.database, message.recipient, notice=text)
    else:
        answer = await _modal(signoff, message, view, text)
        try:
            await call(signoff.slack.views_update(view_id=view.id, hash=view.hash, view=answer))
        except SlackError as error:
            if error.transient:
                raise
            return False
    await outbox.done(signoff.database, message)
    return True


async def _modal(signoff: Signoff, message: Queued, view: OpenView, text: str) -> Block:
    told, person = message.data, message.recipient
    if told["command"] not in (*DECISIONS, "claim"):
        return modal("Signoff", [says(text)])
    # A double click's second answer can overtake the first.
    if told["command"] != "claim" and told["outcome"] in ("accepted", "waiting", "already_voted"):
        return await desk.next_case(signoff, person, view.after, f"✔️ {text}")
    notice = "" if told["outcome"] == "accepted" else f"⚠️ {text}"
    return await desk.same_case(signoff, person, told["review_id"], view.after, notice)


async def _contents(signoff: Signoff, message: Queued) -> home.Contents:
    person, database, after = message.recipient, signoff.database, message.data.get("after", "")
    account = await signoff.directory.account(person)
    waiting = await people.waiting_for(signoff, person, home.PAGE + 1, after)
    if after and not waiting:
        after, waiting = "", await people.waiting_for(signoff, person, home.PAGE + 1)
    return home.Contents(
        person=person,
        account=account,
        notice=message.data.get("notice", ""),
        is_first_page=not after,
        waiting=waiting,
        requested=await people.requests_of(signoff, person, [], home.MAX_REQUESTS + 1),
        decided=await inbox.decisions(database, person, home.MAX_DECISIONS) if account == "member" else [],
        absences=await absences.involving(database, person),
    )
