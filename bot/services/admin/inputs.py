"""Checks what admins type: reasons, playbooks, ages, people and case numbers."""

import re
from datetime import timedelta

import durationpy

from bot.services.context import Signoff
from bot.services.errors import NoSuchCase
from signoff.playbook.errors import nearest
from signoff.playbook.load import Playbook
from signoff.playbook.scalars import as_reviewer
from signoff.playbook.values import storable
from signoff.store import cases

MAX_REASON = 3000
MAX_AGE = timedelta(days=3650)
# LOAN-1, #loan-01, loan 1 or 1
_CASE_NUMBER = re.compile(r"(?i)#?(?:([a-z][\w-]*?)(?:-| ?#| ?))??(\d{1,18})[,.:?!]*(?: +|$)")


class Refused(Exception):
    """Says why, in plain text that can quote what was typed. Nothing was changed."""


def checked_reason(text: str) -> str:
    reason = storable(text).strip()
    if not reason:
        raise Refused("Give a reason. It goes into the audit.")
    if len(reason) > MAX_REASON:
        raise Refused(f"A reason has at most {MAX_REASON:,} characters, and this has {len(reason):,}.")
    return reason


def find_playbook(signoff: Signoff, name: str) -> Playbook | None:
    """By its name or its cases' prefix, in any letter case. It may have been removed."""
    library = signoff.library
    playbooks = [*library.installed.values(), *library.known.values()]
    matches = (one for one in playbooks if name.lower() in (one.name.lower(), one.spec.prefix.lower()))
    return library.known.get(name) or next(matches, None)


def playbook_called(signoff: Signoff, name: str) -> Playbook:
    if playbook := find_playbook(signoff, name):
        return playbook
    raise Refused(f"There is no playbook '{name}'. {nearest(name, signoff.library.known)}")


def age(text: str) -> timedelta:
    try:
        duration: timedelta = durationpy.from_str(text.lower())
    except (durationpy.DurationError, OverflowError):
        duration = timedelta(0)
    if not timedelta(0) < duration <= MAX_AGE:
        raise Refused(f"'{text}' is not an age such as 30m, 4h or 3d, up to {MAX_AGE.days}d.")
    return duration


async def person_called(signoff: Signoff, name: str) -> str:
    """The Slack user id for an id or an email."""
    named = as_reviewer(name) or as_reviewer(name.upper())
    if named is None or named.startswith("@"):
        raise Refused(f"'{name}' is not a person. Use a mention, a Slack user id or an email.")
    people = await signoff.directory.people([named])
    if not people:
        raise Refused(f"Nobody in the Slack workspace has the email {named}.")
    return people[0]


async def split_case_number(signoff: Signoff, text: str) -> tuple[str, str]:
    """The case's number that the text starts with, and the rest. For those who may list cases."""
    match = _CASE_NUMBER.match(text)
    if match is None:
        raise NoSuchCase
    name, digits, rest = match[1], int(match[2]), text[match.end() :]
    if name:
        playbook = find_playbook(signoff, name)
        return f"{playbook.spec.prefix if playbook else name.upper()}-{digits}", rest
    prefixes = dict.fromkeys(playbook.spec.prefix for playbook in signoff.library.known.values())
    possible = (f"{prefix}-{digits}" for prefix in prefixes)
    found = [number for number in possible if await cases.by_number(signoff.database, number)]
    if not found:
        raise NoSuchCase
    if found[1:]:
        raise Refused(f"Which one do you mean: {' or '.join(found)}? Type the command again with it.")
    return found[0], rest


async def case_number(signoff: Signoff, text: str) -> str:
    number, rest = await split_case_number(signoff, text.strip())
    if rest:
        raise Refused(f"Name one case, such as {number}, and nothing after it.")
    return number
