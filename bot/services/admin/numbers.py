"""A case's number as admins type it: LOAN-1, #loan-01, loan 1 or 1."""

import re

from bot.services.admin.inputs import Refused, find_playbook
from bot.services.context import Signoff
from bot.services.errors import NoSuchCase
from signoff.store import cases

_NUMBER = re.compile(r"(?i)#?(?:([a-z][\w-]*?)(?:-| ?#| ?))??(\d{1,18})[,.:?!]*(?: +|$)")


async def leading(signoff: Signoff, text: str) -> tuple[str, str]:
    """The case's number that the text starts with, and the rest. For those who may list cases."""
    match = _NUMBER.match(text)
    if match is None:
        raise NoSuchCase
    name, digits, rest = match[1], int(match[2]), text[match.end() :]
    if name:
        playbook = find_playbook(signoff, name)
        return f"{playbook.spec.prefix if playbook else name.upper()}-{digits}", rest
    possible = dict.fromkeys(
        f"{playbook.spec.prefix}-{digits}" for playbook in signoff.library.known.values()
    )
    found = [number for number in possible if await cases.by_number(signoff.database, number)]
    if not found:
        raise NoSuchCase
    if found[1:]:
        raise Refused(f"Which one do you mean: {' or '.join(found)}? Type the command again with it.")
    return found[0], rest


async def whole(signoff: Signoff, text: str) -> str:
    number, rest = await leading(signoff, text.strip())
    if rest:
        raise Refused(f"Name one case, such as {number}, and nothing after it.")
    return number
