"""Reads a CSV file of requests, one row at a time."""

from collections.abc import Iterator
from pathlib import Path

from signoff.playbook import forms
from signoff.playbook.csvfile import stream_sheet
from signoff.playbook.errors import PlaybookError
from signoff.playbook.files import open_text
from signoff.playbook.numbers import read_cell
from signoff.playbook.schema import Spec
from signoff.playbook.values import Json, slug


class RequestRow:
    def __init__(self, spec: Spec, line: int, cells: dict[str, str], decimal_comma: bool) -> None:
        self._form, self.line, self.cells, self._decimal_comma = spec.form, line, cells, decimal_comma

    def request(self) -> dict[str, Json]:
        """Raises InputError."""
        values: dict[str, object] = dict(self.cells)
        for name, cell in self.cells.items():
            if self._form[name].numeric:
                try:
                    number = read_cell(cell, decimal_comma=self._decimal_comma)
                except ValueError as error:
                    raise forms.InputError({name: str(error)}) from None
                values[name] = cell if number is None else number
        return forms.clean(self._form, values)


def read_requests(spec: Spec, path: Path) -> Iterator[RequestRow]:
    """A column is headed by a field's name or label. Others are ignored. Raises PlaybookError."""
    headings = {name: (slug(name), slug(field.label)) for name, field in spec.form.items()}
    with open_text(path) as file:
        sheet = stream_sheet(file, str(path), {heading for pair in headings.values() for heading in pair})
        columns = {}
        for name, pair in headings.items():
            if found := [heading for heading in pair if heading in sheet.columns]:
                columns[name] = found[0]
            elif spec.form[name].required:
                remedy = f"The columns are: {', '.join(sheet.columns)[:300]}."
                raise PlaybookError(f"There is no column '{name}'.", file=str(path), remedy=remedy)
        for line, cells in sheet.rows:
            values = {name: cells[column] for name, column in columns.items()}
            yield RequestRow(spec, line, values, sheet.separator == ";")
