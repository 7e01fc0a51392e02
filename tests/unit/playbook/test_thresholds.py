import json

import pytest

from signoff.playbook.files import read_sheet
from signoff.playbook.load import PlaybookError
from signoff.playbook.thresholds import applied, parse_value, read_table, row_name
from tests.unit.playbook.samples import LOAN, REFUND, SUPPORT, changed, outside_data

CSV = (LOAN.folder / "thresholds.csv").read_text()
TABLE = read_table(LOAN)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "thresholds.csv").write_bytes(text.encode(encoding))
        return read_table(changed(LOAN, folder=tmp_path))

    return read


SAVED = {
    "bom and crlf": "\ufeff" + CSV.replace("\n", "\r\n"),
    "semicolons and decimal commas": CSV.replace(",", ";").replace(".", ","),
    "tabs": CSV.replace(",", "\t"),
    "separator line": "sep=;\n" + CSV.replace(",", ";"),
    "capitals and spaces": CSV.title().replace("_", " ").replace(",", " , "),
    "title and empty rows": "Lending policy\n\n" + CSV.replace("\n", ",\n,,,,\n"),
    "group headings": "Details,Values,,,\n" + CSV,
    "export details": "Exported by,Ana\nDate,2030-01-01\n\n" + CSV,
    "percent and exponent": CSV.replace("0.43", "43%").replace("0.55", "5.5E-01"),
    "columns reversed": "\n".join(",".join(reversed(line.split(","))) for line in CSV.splitlines()),
}


@pytest.mark.parametrize("form", SAVED)
def test_csv_as_people_save_it(read, form):
    assert read(SAVED[form]) == TABLE


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV.replace("max_dti", "maxdti"), "no column 'max_dti'. Rename the heading 'maxdti' to 'max_dti'."),
        (CSV.replace("home_improvement", "home"), "no default row 'home_improvement'"),
        (CSV.replace("660", "high"), "Row 'medical' has 'high' as its min_score. Write a number."),
        (CSV.replace("660", ""), "Row 'medical' has no min_score."),
        (CSV.replace("0.43", "43"), "write 43%"),
        (CSV.replace("0.43", "0,43"), "Row 2 has the value '0.55' under no heading."),
        (CSV.replace("other", "Medical"), "Row 6 repeats the purpose 'medical'."),
        (CSV.replace("decline_dti", "Max DTI"), "Two columns are named 'max_dti'."),
        (CSV.replace("medical", '"medical'), "Row 5 is not CSV"),
        (CSV.replace(",", ";").replace("660", "1,250"), "Row 5 has an unclear number."),
        ("\n", "empty"),
        (CSV + "Total,3450,2.15,3090,2.72\n", "Row 7, 'Total', looks like a row of totals."),
        ("\n".join(line.partition(",")[2] for line in CSV.splitlines()), "Add a column 'purpose'."),
    ],
    ids=range(13),
)
def test_a_bad_file_names_row_and_cause(read, text, message):
    with pytest.raises(PlaybookError) as caught:
        read(text)
    assert message in str(caught.value)
    assert caught.value.file.endswith("thresholds.csv")


def test_another_encoding_is_refused(read):
    with pytest.raises(PlaybookError, match="Save it as UTF-8"):
        read(CSV, "utf-16")


def test_a_request_gets_its_row_and_only_the_columns_in_use():
    table = {name: row | {"note": "unused"} for name, row in TABLE.items()}
    assert applied(LOAN.spec, table, {"purpose": "Medical"}) == TABLE["medical"]
    assert (
        row_name(LOAN.spec, table, {"purpose": "boat"})
        == row_name(LOAN.spec, table, {})
        == "home_improvement"
    )


def test_inline_values_and_no_thresholds():
    assert read_table(REFUND) == {"default": {"usual_days": 30, "last_day": 90}}
    assert applied(REFUND.spec, read_table(REFUND), {}) == {"usual_days": 30, "last_day": 90}
    assert read_table(SUPPORT) == applied(SUPPORT.spec, {}, {}) == {}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("43%", 0.43),
        ("0,7 %", 0.007),
        ("$1,250", 1250),
        ("0,430", 0.43),
        ("TRUE", True),
        (" ", None),
        ("a, b", "a, b"),
    ],
)
def test_values(text, value):
    assert parse_value(text) == value


def test_csv_spectrum():
    folder = outside_data("csv-spectrum")
    # The expected JSON of location_coordinates is wrong upstream.
    paths = [path for path in (folder / "csvs").iterdir() if path.stem != "location_coordinates"]
    assert len(paths) == 11
    for path in paths:
        expected = json.loads((folder / "json" / f"{path.stem}.json").read_bytes())
        assert [row for _, row in read_sheet(path.read_bytes().decode(), path.name).rows] == expected, (
            path.name
        )
