"""The buttons on a grant: end it now, or ask for more time."""

from uuid import UUID

from bot.services import queries
from bot.services.commands import new_command, submit
from bot.slack.interaction import Handler, Interaction
from bot.slack.requests import chosen
from bot.slack.views import requests


async def end_grant(click: Interaction) -> None:
    case_id = UUID(click.action["value"])
    await submit(click.signoff, new_command(click.id, case_id, "end", click.user, None, click.reply_to))


async def more_time(click: Interaction) -> None:
    file = await queries.case_for(click.signoff, click.user, "more_time", UUID(click.action["value"]))
    spec, request = file.spec, file.case.request
    playbook = await chosen(click, file.case.playbook)
    if click.user != file.case.requester:
        # The other fields, such as a justification, may not be meant for the beneficiary.
        request = {name: value for name, value in request.items() if name in spec.key}
    await click.show(requests.form_for_more_time(playbook, request))


ACTIONS: dict[str, Handler] = {"end_grant": end_grant, "more_time": more_time}
FORMS: dict[str, Handler] = {}
