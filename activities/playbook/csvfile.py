"""CSV as people save it: any usual separator, a title above the header, empty rows and columns."""

import csv
import io
from collections import Counter
from dataclasses import dataclass

from activities.playbook.errors import PlaybookError
from activities.playbook.values import slug

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 20


@dataclass(frozen=True)
class Sheet:
    separator: str
    columns: list[str]  # in lower case, with underscores
    rows: dict[int, dict[str, str]]  # by the line that each starts on


def read_sheet(text: str, file: str) -> Sheet:
    separator = max(_SEPARATORS, key=lambda candidate: _fit(text, candidate))
    records = _records(text, separator, file)
    if not records:
        raise PlaybookError("The file is empty.", file=file, remedy="Add a header row and the values.")
    # A title or a note above the table fills one cell only.
    start = next((line for line, cells in records.items() if sum(map(bool, cells)) > 1), min(records))
    header = [slug(cell) for cell in records[start]]
    columns = [name for name in header if name]
    for name, count in Counter(columns).items():
        if count > 1:
            raise PlaybookError(
                f"Two columns are named '{name}'.", file=file, line=start, remedy="Rename one."
            )
    rows = {line: _row(header, cells, file, line) for line, cells in records.items() if line > start}
    return Sheet(separator, columns, rows)


def _fit(text: str, separator: str) -> tuple[int, int]:
    """How many of the first lines this separator splits alike, and into how many cells."""
    lines = text.split("\n", _HEADER_WITHIN_LINES)[:_HEADER_WITHIN_LINES]
    counts = Counter("".join(line.split('"')[::2]).count(separator) for line in lines)
    return max(((alike, count) for count, alike in counts.items() if count), default=(0, 0))


def _records(text: str, separator: str, file: str) -> dict[int, list[str]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    records = {}
    line = 1
    try:
        for cells in reader:
            # Excel takes the separator from a first line such as "sep=;".
            if any(cell.strip() for cell in cells) and not (line == 1 and cells[0] == "sep="):
                records[line] = [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        remedy = "Check the row's quotation marks."
        raise PlaybookError(f"Row {line} is not CSV: {error}.", file=file, line=line, remedy=remedy) from None
    return records


def _row(header: list[str], cells: list[str], file: str, line: int) -> dict[str, str]:
    for index, cell in enumerate(cells):
        if cell and (index >= len(header) or not header[index]):
            problem = f"Row {line} has the value '{cell}' under no heading."
            remedy = "Name that column, or put quotes around a value that holds the separator."
            raise PlaybookError(problem, file=file, line=line, remedy=remedy)
    return {name: cells[index] if index < len(cells) else "" for index, name in enumerate(header) if name}
