"""The buttons on an incident. Each asks for a reason before it does anything."""

from uuid import UUID

from activities.review.records import CommandKind, Details, ReplyTo
from bot.operations import queries
from bot.operations.commands import new_command, submit
from bot.slack.interaction import Ack, Handler, Interaction
from bot.slack.views import fields, notices

COMMANDS: dict[str, CommandKind] = {
    "happened": "resolve",
    "did_not_happen": "resolve",
    "retry": "retry",
    "cancel": "cancel",
}


async def open_step(click: Interaction) -> Ack:
    step = click.action["action_id"].removeprefix("admin_")
    case_id, _, operation_id = click.action["value"].partition(" ")
    file = await queries.case_for(click.signoff, click.user, COMMANDS[step], UUID(case_id))
    await click.open(notices.admin_modal(step, file, operation_id))
    return None


async def submit_step(form: Interaction) -> Ack:
    step, case_id = form.metadata["step"], UUID(form.metadata["case_id"])
    details = Details(
        reason=fields.submitted(form.view)["reason"],
        happened=step == "happened",
        operation_id=form.metadata["operation_id"],
    )
    await submit(form.signoff, new_command(form.id, case_id, COMMANDS[step], form.user, details, ReplyTo()))
    return None


ACTIONS: dict[str, Handler] = {f"admin_{step}": open_step for step in COMMANDS}
FORMS: dict[str, Handler] = {"admin_step": submit_step}
