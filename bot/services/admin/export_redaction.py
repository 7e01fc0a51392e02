"""Takes the fields that a playbook keeps from Slack out of a CSV export, which gets passed round as well."""

import json
from collections.abc import Callable
from contextlib import aclosing

from signoff.cases.records import Evidence, Values
from signoff.cases.redaction import Redactor
from signoff.playbook.schema import Spec
from signoff.playbook.values import Json
from signoff.store.export import COLUMNS, Row, Selection, Snapshot
from signoff.store.library import Library

# Rows wait until this many characters of them can be redacted with one query. Nothing else is kept of a case.
BATCH_CHARACTERS = 500_000
_CASE, _REASON, _CONTENT = map(COLUMNS.index, ("case_id", "reason", "content"))
_OTHER_CELLS_CHARACTERS = 300


async def write_rows(
    library: Library, snapshot: Snapshot, selection: Selection, write: Callable[[Row], object]
) -> None:
    """In the order of the log, each by the playbook that its case was filed under."""
    keeping: dict[str | None, Spec | None] = {None: None}
    batch: list[tuple[Row, Spec | None]] = []
    size = 0
    async with aclosing(snapshot.rows(selection)) as rows:
        async for cells in rows:
            row, hash = cells[:-1], cells[-1]
            if hash and hash not in keeping:
                pinned = (await library.pinned(snapshot.database, hash)).spec
                keeping[hash] = pinned if pinned.keep_from.slack else None
            # An event's own data holds only ids and codes.
            spec = keeping[hash] if row[_CONTENT] else None
            if spec is None and not batch:
                write(row)
                continue
            batch.append((row, spec))
            size += _OTHER_CELLS_CHARACTERS + len(row[_CONTENT] or "")
            if size >= BATCH_CHARACTERS:
                await _write_batch(snapshot, batch, write)
                batch, size = [], 0
    if batch:
        await _write_batch(snapshot, batch, write)


async def _write_batch(
    snapshot: Snapshot, batch: list[tuple[Row, Spec | None]], write: Callable[[Row], object]
) -> None:
    specs = {str(row[_CASE]): spec for row, spec in batch if spec}
    facts = await snapshot.facts(list(specs))
    redactors = {id: Redactor(spec, "slack", *facts[id]) for id, spec in specs.items()}
    for row, spec in batch:
        write(_redacted(redactors[str(row[_CASE])], row) if spec else row)


def _redacted(redactor: Redactor, row: Row) -> Row:
    cells = list(row)
    if reason := row[_REASON]:
        cells[_REASON] = redactor.text(reason)
    content = {name: _part(redactor, name, part) for name, part in json.loads(row[_CONTENT] or "{}").items()}
    cells[_CONTENT] = json.dumps(content, ensure_ascii=False)
    return tuple(cells)


def _part(redactor: Redactor, name: str, part: Json) -> Json:
    match name:
        case "changes" | "request":
            return redactor.request(part)
        case "evidence":
            return [_evidence(redactor, item) for item in part]
        case "proposal":
            findings = part["findings"]
            shown = _unechoed(redactor, part | {"findings": findings | {"facts": None}})
            shown["findings"]["facts"] = redactor.facts(findings["facts"])
            return shown
        case _:
            return _unechoed(redactor, part)


def _evidence(redactor: Redactor, item: Values) -> Values:
    shown = redactor.evidence(Evidence.model_validate(item))
    return item | {"arguments": shown.arguments, "result": shown.result, "error": shown.error}


def _unechoed(redactor: Redactor, value: Json) -> Json:
    """Under a name that no tool can have, so that only repeated values go."""
    return redactor.facts({"": value})[""]
