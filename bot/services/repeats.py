"""Tells a request that is on file already from another one like it.

`earlier` is the cases with the request's key, as `Cases.same_request` orders them.
"""

from uuid import UUID

from bot.services.context import Signoff
from bot.services.errors import KeyConflict
from signoff.cases.commands import Details
from signoff.cases.proposals import digest
from signoff.cases.records import Case, Values
from signoff.playbook import forms
from signoff.playbook.schema import Spec
from signoff.store import commands


class FiledBefore(Exception):
    """A person must confirm that they want it once more."""

    def __init__(self, case: Case, request: Values) -> None:
        self.case, self.request = case, request


async def under_its_key(signoff: Signoff, case: Case, requester: str, asked: Details) -> Case:
    """A caller's key names one case for ever. Once that is erased, only an exact repeat is known as one."""
    first = await commands.start_of(signoff.database, case.id)
    same = not case.erased_at and digest(first.details.model_dump()) == digest(asked.model_dump())
    if case.requester != requester or not same:
        raise KeyConflict(f"This key belongs to {case.number}, which has another requester or body.")
    return case


async def redelivered(signoff: Signoff, spec: Spec, earlier: list[Case], request: Values) -> Case | None:
    """From a program with no key, the same body is the same case, however that ended."""
    keyless = [case for case in earlier if not case.keyed_by_caller]
    for case in keyless:
        if await has_body(signoff, spec, case, request):
            return case
    if keyless and keyless[0].stands:
        raise KeyConflict(
            f"{keyless[0].number} has the same {', '.join(spec.key)}, but not the same body. "
            "To file this beside it, give it a `key` of its own."
        )
    return None


def open_already(earlier: list[Case], request: Values, despite: UUID | None) -> Case | None:
    """A person can't double an open case from the form. One that is approved, or a program's, they can."""
    standing = [case for case in earlier if case.stands]
    for case in standing:
        if not case.keyed_by_caller and case.status != "approved":
            return case
    if standing and standing[0].id != despite:
        raise FiledBefore(standing[0], request)
    return None


async def has_body(signoff: Signoff, spec: Spec, case: Case, request: Values) -> bool:
    """Whether the case is this request, or was filed as it. Of an erased one, only the key is known."""
    if case.erased_at:
        return set(request) <= set(spec.key)

    def body(values: Values) -> str:
        others = {name: value for name, value in values.items() if name not in spec.key}
        return digest([forms.case_key(spec, values), others])

    first = (await commands.start_of(signoff.database, case.id)).changes
    return body(request) in (body(case.request), body(first))
