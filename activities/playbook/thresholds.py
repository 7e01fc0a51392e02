"""A playbook's thresholds: the whole table, and the values that apply to one request."""

import re
from collections.abc import Mapping
from decimal import Decimal

from activities.playbook.csvfile import Sheet, read_sheet
from activities.playbook.errors import PlaybookError, nearest
from activities.playbook.expressions import evaluate, references, whole
from activities.playbook.files import read_text
from activities.playbook.numbers import CURRENCY_SYMBOLS, ambiguous, read_number
from activities.playbook.playbook import SPEC_FILE, Playbook
from activities.playbook.schema import Spec, Thresholds
from activities.playbook.scopes import templates
from activities.playbook.values import Json, as_text, is_number, plain_number, slug

Table = dict[str, dict[str, Json]]

_MARKS = "".join(CURRENCY_SYMBOLS.values())
_MAX_RATIO = 10  # a percent limit of 43 means 43%, never 4,300%
_EXPONENT = re.compile(r"-?\d(\.\d+)?[Ee][+-]\d\d")  # as spreadsheets write it
_THOUSANDS_OR_DECIMAL = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


def read_table(playbook: Playbook) -> Table:
    """Today's checked table. Raises PlaybookError."""
    source = playbook.spec.thresholds
    if source is None:
        return {}
    file = playbook.folder / (source.csv or SPEC_FILE)
    if source.values is None:
        table = _table(source, read_sheet(read_text(file), str(file)), str(file))
    else:
        table = {
            "default": {
                name: parse_value(value) if isinstance(value, str) and value.endswith("%") else value
                for name, value in source.values.items()
            }
        }
    check_table(playbook.spec, table, str(file))
    return table


def row_name(spec: Spec, table: Table, request: Mapping[str, Json]) -> str:
    if spec.thresholds is None:
        return "default"
    wanted = evaluate(spec.thresholds.row, {"request": dict(request)})
    name = None if wanted is None else slug(as_text(wanted))
    return name if name in table else slug(spec.thresholds.default_row)


def applied(spec: Spec, table: Table, request: Mapping[str, Json]) -> dict[str, Json]:
    """Only the names in use, so that a change to another column voids no round."""
    row = table.get(row_name(spec, table, request), {})
    return {name: row[name] for name in sorted(_used_columns(spec, row)) if name in row}


def check_table(spec: Spec, table: Table, file: str = "thresholds") -> None:
    if spec.thresholds is None:
        return
    default = slug(spec.thresholds.default_row)
    if default not in table:
        raise PlaybookError(
            f"There is no default row '{default}'.", file=file, remedy=nearest(default, table)
        )
    for column in sorted(_used_columns(spec, table[default])):
        if column not in table[default]:
            remedy = nearest(column, table[default])
            raise PlaybookError(f"There is no column '{column}'.", file=file, remedy=remedy)
        _check_column(spec, table, column, _kind(table[default][column]), file)


def parse_value(text: str, *, decimal_comma: bool = False) -> Json:
    """A number ("43%" is 0.43), true or false, None when empty, or else the text.

    Raises ValueError for an ambiguous number, as "1,250" is where a decimal comma is likely.
    """
    text = text.strip()
    digits = re.sub(rf"^(-?)[{_MARKS}]|[{_MARKS}%]$", r"\1", text).strip()
    if decimal_comma and _THOUSANDS_OR_DECIMAL.fullmatch(digits):
        raise ambiguous(digits)
    number = Decimal(digits) if _EXPONENT.fullmatch(digits) else read_number(digits)
    if number is None and "," in digits:
        number = read_number(digits.translate(str.maketrans(",.", ".,")))
    if number is not None:
        return plain_number(number / Decimal(100) if text.endswith("%") else number)
    return {"": None, "true": True, "false": False}.get(text.casefold(), text)


def _table(source: Thresholds, sheet: Sheet, file: str) -> Table:
    # The rows' names are in the column named after the field that picks one, or else in the first.
    pickers = {slug(name.rpartition(".")[2]) for name in references(source.row)}
    key = next((column for column in sheet.columns if column in pickers), sheet.columns[0])
    table: Table = {}
    for line, cells in sheet.rows.items():
        name = slug(cells[key])
        if not name or name in table:
            problem = f"Row {line} repeats the {key} '{name}'." if name else f"Row {line} has no {key}."
            raise PlaybookError(problem, file=file, line=line, remedy="Give each row its own name.")
        try:
            table[name] = {
                column: parse_value(cell, decimal_comma=sheet.separator == ";")
                for column, cell in cells.items()
                if column != key
            }
        except ValueError as error:
            raise PlaybookError(
                f"Row {line} has an unclear number.", file=file, line=line, remedy=str(error)
            ) from None
    return table


def _used_columns(spec: Spec, row: Mapping[str, Json]) -> set[str]:
    names = references([template.value for template in templates(spec)])
    used = {name.split(".")[1] for name in names if name.startswith("threshold.")}
    return used | set(row) if "threshold" in names else used


def _check_column(spec: Spec, table: Table, column: str, expected: str, file: str) -> None:
    """A rule's limit sets the kind of its column. Any other column must be of one kind throughout."""
    is_ratio = False
    for rule in spec.rules.values():
        for key, limit in rule.limits.items():
            if (expression := whole(limit)) and expression.source == f"threshold.{column}":
                expected = _kind([] if key.endswith("_in") else 0)
                is_ratio |= rule.format == "percent"
    for name, row in table.items():
        value = row.get(column)
        if value is None:
            raise PlaybookError(f"Row '{name}' has no {column}.", file=file, remedy="Fill it in.")
        problem = f"Row '{name}' has '{as_text(value)}' as its {column}."
        if _kind(value) != expected:
            raise PlaybookError(problem, file=file, remedy=f"Write {expected}.")
        if is_ratio and is_number(value) and value > _MAX_RATIO:
            raise PlaybookError(problem, file=file, remedy=f"For a percentage, write {value}%.")


def _kind(value: Json) -> str:
    if isinstance(value, bool):
        return "true or false"
    return "a number" if is_number(value) else "text or a list"
