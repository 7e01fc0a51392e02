"""The live grants that a person has a part in."""

from bot.services import access
from bot.services.context import Signoff
from signoff.cases.operations import Grant
from signoff.cases.records import Values
from signoff.playbook.schema import Spec
from signoff.store import grants


async def live_for(signoff: Signoff, person: str, limit: int) -> list[tuple[Grant, Spec, Values]]:
    """Their own, those that they approved, and for an admin all. Each has its playbook and request."""
    everyones = "admin" in await access.roles_of(signoff, person)
    return [
        (one.grant, (await signoff.library.pinned(signoff.database, one.playbook_hash)).spec, one.request)
        for one in await grants.live_for(signoff.database, person, limit, everyones=everyones)
    ]
