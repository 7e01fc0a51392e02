"""Reads the applicants file as spreadsheets save it: any usual separator, a title, empty rows and columns."""

import csv
import io
import os
import re
import threading
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

SAMPLE = Path(__file__).with_name("applicants.csv")
HEADER_WITHIN_ROWS = 20
# Tools run in threads, and each would parse a large file for itself.
_READING = threading.Lock()
COLUMNS = (
    "applicant_id",
    "credit_score",
    "trade_lines",
    "flags",
    "monthly_debt",
    "stated_income",
    "verified_income",
    "employment",
    "verification",
)
# Three digits after a lone point or comma could be thousands or a fraction. Only a comma in a file
# without semicolons is clear.
POINT = re.compile(r"(\d+|\d{1,3}(,\d{3})+)(\.\d\d?)?|\d(\.\d+)?[Ee][+-]?\d\d?")
COMMA = re.compile(r"\d+,\d\d?|\d{1,3}(\.\d{3})+,\d\d?")


@dataclass(frozen=True)
class Applicant:
    cells: dict[str, str]
    separator: str

    def number(self, column: str) -> float | None:
        cell = self.cells[column]
        text = "".join(cell.removeprefix("$").split())
        if POINT.fullmatch(text) and not (self.separator == ";" and re.fullmatch(r"\d+,\d{3}", text)):
            return float(text.replace(",", ""))
        if COMMA.fullmatch(text):
            return float(text.replace(".", "").replace(",", "."))
        if cell:
            raise ValueError(f"The applicant's {column} is '{cell}', not a plain number such as 1250.50.")
        return None


def find(applicant_id: str) -> Applicant | None:
    path = Path(named) if (named := os.environ.get("LOAN_APPLICANTS")) else SAMPLE
    try:
        status = path.stat()
    except OSError as error:
        raise ValueError(f"The applicants file {path.name} can't be read: {error.strerror}.") from None
    with _READING:
        return _read(path, (status.st_mtime_ns, status.st_size)).get(_key(applicant_id))


@lru_cache(maxsize=1)
def _read(path: Path, version: tuple[int, int]) -> dict[str, Applicant]:
    """`version` is there for the cache: a changed file is read again."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not UTF-8. Save it as UTF-8.") from None
    separator, start, header = _header(text, path.name)
    applicants: dict[str, Applicant] = {}
    for number, row in islice(enumerate(_rows(text, separator), 1), start, None):
        cells = [cell.strip() for cell in row]
        if sum(map(bool, cells)) < 2:
            continue  # An empty row, or a note.
        if any(cells[len(header) :]) or len(cells) <= max(map(header.index, COLUMNS)):
            raise ValueError(
                f"Row {number} of {path.name} has {len(row)} cells, and its header has {len(header)}."
            )
        applicant = Applicant({name: cells[header.index(name)] for name in COLUMNS}, separator)
        if applicants.setdefault(_key(applicant.cells["applicant_id"]), applicant) != applicant:
            raise ValueError(
                f"Row {number} of {path.name} differs from an earlier row for the same applicant."
            )
    return applicants


def _header(text: str, file: str) -> tuple[str, int, list[str]]:
    """The separator, the header's row and its names: those that show most of the columns."""
    candidates = [
        (separator, number, ["_".join(cell.lower().split()) for cell in row])
        for separator in ",;\t|"
        for number, row in enumerate(islice(_rows(text, separator), HEADER_WITHIN_ROWS), 1)
    ]
    best = max(candidates, key=lambda one: len(set(one[2]).intersection(COLUMNS)), default=(",", 0, []))
    if missing := [name for name in COLUMNS if name not in best[2]]:
        raise ValueError(f"{file} needs these columns: {', '.join(missing)}.")
    return best


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _key(applicant_id: str) -> str:
    return " ".join(unicodedata.normalize("NFC", applicant_id).casefold().split())
