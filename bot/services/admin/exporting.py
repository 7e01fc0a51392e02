"""Writes the event log for an auditor."""

import codecs
from dataclasses import asdict, replace
from typing import BinaryIO

from defusedcsv import csv  # type: ignore[import-untyped]
from pydantic_core import to_jsonable_python

from bot.services.access import PROGRAM
from bot.services.admin import export_redaction
from bot.services.admin.inputs import Refused, person_called
from bot.services.context import Signoff
from signoff.cases.records import Event
from signoff.playbook.errors import nearest
from signoff.store import events, export, policies
from signoff.store.clock import clock
from signoff.store.export import Selection


async def checked(signoff: Signoff, selection: Selection) -> Selection:
    """A mistyped filter must not pass for an empty log."""
    if selection.since >= selection.until:
        raise Refused("--since must be before --until.")
    known = await policies.states(signoff.database)  # Also those that are no longer installed.
    if selection.playbook is not None and selection.playbook not in known:
        raise Refused(f"There is no such playbook. {nearest(selection.playbook, known)}")
    # A name with a colon is a token's or a terminal user's, as the log has it.
    if (person := selection.person) is not None and person != PROGRAM and ":" not in person:
        return replace(selection, person=await person_called(signoff, person))
    return selection


async def write(signoff: Signoff, actor: str, selection: Selection, as_csv: bool, output: BinaryIO) -> None:
    database = signoff.database
    asked = to_jsonable_python(asdict(selection))
    await events.add(database, Event(at=clock(), kind="exported", actor=actor, data=asked))
    if as_csv:
        # With the mark that tells Excel of the encoding.
        writer = csv.writer(codecs.getwriter("utf-8-sig")(output))
        writer.writerow(export.COLUMNS)
        async with export.snapshot(database) as snapshot:
            await export_redaction.write_rows(signoff.library, snapshot, selection, writer.writerow)
    else:
        async for line in export.lines(database, selection):
            output.write(line)
