"""`/signoff away`: hands a person's reviews to a colleague."""

import contextlib
import re
from datetime import date

from bot.services import absences
from bot.services.errors import InputError
from bot.slack.interaction import Ack, Handler, Interaction, form_errors, next_view
from bot.slack.views import away
from bot.slack.views.blocks import modal, says
from signoff.store.directory import absences_of

_COLLEAGUE = re.compile(r"<@([UW][A-Z0-9]+)[|>]")
_UNTIL = re.compile(r"(?i)(?:until:? +)?(\d{4}-\d\d-\d\d)")
_ENDING = ("end", "off", "stop", "cancel", "back", "clear")


async def slash_away(command: Interaction, text: str) -> Ack:
    signoff, person = command.signoff, command.user
    await absences.require_member(signoff, person)
    if text.lower() in _ENDING:
        ended = await absences.end(signoff, command.id, person, person)
        return {"text": away.ENDED if ended else away.NOT_AWAY}
    if not text and (current := await absences_of(signoff.database, person)):
        return {"text": "Your handovers", "blocks": away.overview(current, person)}
    colleagues, day = _COLLEAGUE.findall(text), last_day(text)
    stand_in = colleagues[0] if len(colleagues) == 1 else None
    if not (stand_in and day):
        await command.open(away.form(stand_in, day))
        return None
    try:
        absence = await absences.hand_over(signoff, command.id, person, stand_in, day)
    except InputError as error:
        return {"text": " ".join([*error.problems.values(), "Nothing was changed."])}
    return {"text": away.describe(absence, person)}


async def open_form(click: Interaction) -> None:
    await absences.require_member(click.signoff, click.user)
    await click.open(away.form(None, None))


async def submit_form(form: Interaction) -> Ack:
    values = form.view["state"]["values"]
    stand_in = values["stand_in"]["value"]["selected_user"]
    day = date.fromisoformat(values["until"]["value"]["selected_date"])
    try:
        absence = await absences.hand_over(form.signoff, form.id, form.user, stand_in, day)
    except InputError as error:
        return form_errors(error.problems)
    return next_view(modal("Handed over", [says(away.describe(absence, form.user))]))


async def end(click: Interaction) -> Ack:
    person, _, shown = click.action["value"].partition(" ")
    ended = await absences.end(click.signoff, click.id, click.user, person, shown)
    if ended and click.view:
        return None  # Home redraws.
    return await click.tell(away.ENDED if ended else away.OVER)


def last_day(text: str) -> date | None:
    """With any word but "until", the date may be meant as something else."""
    match = _UNTIL.fullmatch(re.sub(r"<@[^>]*>", " ", text).strip(" ,."))
    with contextlib.suppress(ValueError):
        return date.fromisoformat(match[1]) if match else None
    return None


ACTIONS: dict[str, Handler] = {"away_form": open_form, "end_absence": end}
FORMS: dict[str, Handler] = {"away": submit_form}
