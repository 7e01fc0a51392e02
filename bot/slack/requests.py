"""What requesters do: file, add information, nudge and withdraw."""

from uuid import UUID

from activities.playbook import forms
from activities.review.records import Details, ReplyTo
from bot.operations import queries
from bot.operations.commands import new_command, submit
from bot.operations.errors import InputError
from bot.operations.filing import Filing, file_request, playbook_named
from bot.slack.interaction import Ack, Handler, Interaction, form_errors
from bot.slack.views import fields, requests


async def start(interaction: Interaction, name: str = "") -> Ack:
    playbooks = interaction.signoff.library.installed
    chosen = playbooks.get(name) or (next(iter(playbooks.values())) if len(playbooks) == 1 else None)
    await interaction.open(requests.form(chosen, {}) if chosen else requests.chooser(playbooks.values()))
    return None


async def choose_playbook(click: Interaction) -> Ack:
    await click.replace(requests.form(playbook_named(click.signoff, click.action["value"]), {}))
    return None


async def submit_request(form: Interaction) -> Ack:
    filing = Filing(
        form.id, form.user, form.metadata["playbook"], form.user, fields.submitted(form.view, "request")
    )
    try:
        filed = await file_request(form.signoff, filing)
    except InputError as error:
        if not set(error.problems) <= set(filing.input):
            return await form.tell(
                "This kind of request has changed since you opened the form. Please start again."
            )
        return form_errors(fields.problems("request", error))
    return {"response_action": "update", "view": requests.filed(filed.file.case, created=filed.created)}


async def open_information(click: Interaction) -> Ack:
    file = await queries.case_for(click.signoff, click.user, "facts", UUID(click.action["value"]))
    await click.open(requests.information_modal(file))
    return None


async def submit_information(form: Interaction) -> Ack:
    file = await queries.case_for(form.signoff, form.user, "facts", UUID(form.metadata["case_id"]))
    try:
        request = forms.clean(file.spec.form, fields.submitted(form.view, "request"))
    except InputError as error:
        return form_errors(fields.problems("request", error))
    # Against what the form showed, so that it doesn't undo a reviewer's edit made since.
    shown = await queries.request_at(form.signoff, file, form.metadata["revision"])
    changes = {name: request.get(name) for name in file.spec.form if request.get(name) != shown.get(name)}
    message = (fields.submitted(form.view)["message"] or "").strip()
    if not message and not changes:
        return form_errors({"message": "Write something, or change a field."})
    details = Details(message=message, changes=changes)
    await submit(form.signoff, new_command(form.id, file.case.id, "facts", form.user, details, ReplyTo()))
    return None


async def nudge_or_withdraw(click: Interaction) -> Ack:
    case_id, kind = UUID(click.action["value"]), click.action["action_id"]
    await submit(click.signoff, new_command(click.id, case_id, kind, click.user, None, click.reply_to))
    return None


ACTIONS: dict[str, Handler] = {
    "choose_playbook": choose_playbook,
    "add_information": open_information,
    "nudge": nudge_or_withdraw,
    "withdraw": nudge_or_withdraw,
}
FORMS: dict[str, Handler] = {"new_request": submit_request, "information": submit_information}
