"""Files the request in a vendor's event, whose signature has been checked."""

from contextlib import suppress

from bot.services import access, identity
from bot.services.commands import command_id
from bot.services.context import Signoff
from bot.services.errors import InputError, KeyConflict
from bot.services.filing import Filed, Filing, file_request
from signoff.cases.messages import Kind
from signoff.cases.records import UNKNOWN_SENDER, WEBHOOK
from signoff.playbook.load import Playbook
from signoff.playbook.privacy import overlapping
from signoff.playbook.triggers import Triggered
from signoff.playbook.values import Json
from signoff.store import outbox
from signoff.store.clock import clock


async def file_event(signoff: Signoff, playbook: Playbook, trigger: str, event: Json) -> Filed | None:
    """None for an event that the trigger isn't for. Raises InputError, of which admins hear once an hour."""
    try:
        triggered = playbook.spec.triggers[trigger].read(event)
        return await _file(signoff, playbook, trigger, triggered) if triggered else None
    except InputError as error:
        private = playbook.spec.keep_from.slack
        told = {
            name: "Its value doesn't fit." if overlapping(private, {f"request.{name}"}) else problem
            for name, problem in error.problems.items()
        }
        data = {"playbook": playbook.name, "trigger": trigger, "problem": str(InputError(told))}
        topic = f"{playbook.name}:{trigger}:{clock():%Y%m%d%H}"
        await outbox.add(signoff.database, await access.to_admins(signoff, Kind.EVENT_NOT_FILED, topic, data))
        raise


async def _file(signoff: Signoff, playbook: Playbook, trigger: str, triggered: Triggered) -> Filed:
    actor = f"{WEBHOOK}:{trigger}"
    key = f"{actor}:{triggered.key}"
    # A redelivery is the case that it first opened, even if the playbook or its people have changed since.
    if (case := await signoff.cases.by_callers_key(playbook.name, key)) is None:
        requester = await _requester(signoff, triggered)
        filing = Filing(
            command_id(playbook.spec.prefix, key), actor, playbook.name, requester, triggered.input, key
        )
        with suppress(KeyConflict):
            return await file_request(signoff, filing)
        case = await signoff.cases.by_callers_key(playbook.name, key)
        assert case, "A key names its case for ever"
    return Filed(await signoff.cases.read(case.id), created=False)


async def _requester(signoff: Signoff, triggered: Triggered) -> str:
    if triggered.person:
        with suppress(InputError):
            return await identity.identify(signoff, "requester", triggered.person)
    return UNKNOWN_SENDER + triggered.sender
