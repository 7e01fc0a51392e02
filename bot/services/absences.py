"""Handing one's reviews to a colleague, and taking them back."""

from datetime import date, datetime, time, timedelta, timezone

from bot.services.context import Signoff
from bot.services.errors import Forbidden, InputError
from signoff.cases.messages import ANSWER, Kind, Message
from signoff.slack.client import call
from signoff.store import directory, events, outbox
from signoff.store.clock import clock
from signoff.store.database import Connection
from signoff.store.directory import Absence

LONGEST = timedelta(days=366)


async def require_member(signoff: Signoff, person: str) -> None:
    if await signoff.directory.account(person) != "member":
        raise Forbidden


async def hand_over(signoff: Signoff, id: str, person: str, stand_in: str, last_day: date) -> Absence:
    """Replaces an earlier handover. Problems are named "stand_in" or "until"."""
    await require_member(signoff, person)
    if stand_in == person:
        raise InputError({"stand_in": "You can't stand in for yourself."})
    if await signoff.directory.account(stand_in) != "member":
        raise InputError({"stand_in": "A stand-in must be an active, full member of this workspace."})
    absence = Absence(id=id, person=person, stand_in=stand_in, until=await _end_of(signoff, person, last_day))
    async with signoff.database.transaction() as connection:
        await directory.lock_absences(connection)
        earlier = await directory.absences_of(connection, person)
        for one in earlier:
            if (one.person, one.stand_in, one.until) == (person, stand_in, absence.until):
                return one
        if any(one.stand_in == person for one in earlier):
            problem = "You stand in for someone, and can't pass that on. Hand their reviews back first."
            raise InputError({"stand_in": problem})
        if any(one.person == stand_in for one in await directory.absences_of(connection, stand_in)):
            raise InputError({"stand_in": "That colleague is away too. Choose someone who is here."})
        for replaced in earlier:
            if replaced.stand_in != stand_in:
                await _record(connection, id, Kind.ABSENCE_ENDED, person, replaced)
        await directory.save_absence(connection, absence)
        await _record(connection, id, Kind.ABSENCE_BEGAN, person, absence)
    return absence


async def end(signoff: Signoff, id: str, actor: str, person: str, shown: str | None = None) -> bool:
    """Either of the two can end it. `shown` is the one that a button names. False if none was ended."""
    async with signoff.database.transaction() as connection:
        if absence := await directory.end_absence(connection, person, actor, shown):
            await _record(connection, id, Kind.ABSENCE_ENDED, actor, absence)
    return absence is not None


async def _end_of(signoff: Signoff, person: str, day: date) -> datetime:
    offset = (await call(signoff.slack.users_info(user=person)))["user"].get("tz_offset", 0)
    zone = timezone(timedelta(seconds=offset))
    today = clock().astimezone(zone).date()
    if day < today:
        raise InputError({"until": "That day is in the past."})
    if day > today + LONGEST:
        raise InputError({"until": "A handover lasts a year at most."})
    return datetime.combine(day, time(23, 59, 59), zone)


async def _record(connection: Connection, id: str, kind: Kind, actor: str, absence: Absence) -> None:
    data, both = absence.model_dump(mode="json"), (absence.person, absence.stand_in)
    await events.add(connection, kind, actor=actor, data=data)
    await outbox.add(
        connection,
        [
            Message(key=f"{kind}:{id}:{one}", kind=kind, recipient=one, data=data, priority=ANSWER)
            for one in both
        ],
    )
    await outbox.redraw(connection, [outbox.home_key(one) for one in both])
