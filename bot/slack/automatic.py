"""The button on the day's summary of automatic approvals."""

from datetime import date, datetime

from bot.services import access
from bot.slack.interaction import Handler, Interaction
from bot.slack.requests import require_colleague
from bot.slack.views import automatic
from signoff.store.automatic import approved_on


async def list_automatic(click: Interaction) -> None:
    signoff, (prefix, named_day, *place) = click.signoff, click.action["value"].split()
    await require_colleague(signoff, click.user)
    day, until = date.fromisoformat(named_day), next(map(datetime.fromisoformat, place), None)
    approved, summaries = await approved_on(signoff.database, prefix, day, automatic.PAGE + 1, until), {}
    for one in approved[: automatic.PAGE]:
        file = await signoff.cases.read(one.case_id)
        if file.round and await access.may_read(signoff, click.user, file):
            summaries[one.number] = file.round.proposal.summary
    await click.show(automatic.page(prefix, day, approved, summaries))


ACTIONS: dict[str, Handler] = {"list_automatic": list_automatic}
FORMS: dict[str, Handler] = {}
