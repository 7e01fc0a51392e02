"""`signoff playbook` and `signoff backtest`."""

import csv
import json
import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress

import jsonschema
import pytest
from ruamel.yaml import YAML
from typer.testing import CliRunner

from bot.cli.app import app
from tests.unit.playbook.samples import LOAN, REFUND, ROOT, outside_data

REQUESTS = "applicant_id,amount,purpose\nclean,25000.50,medical\nborderline,9000,other\ndecline,100,boat\n"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SIGNOFF_PLAYBOOKS", raising=False)


def signoff(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def backtest(tmp_path):
    def run(text, *options):
        (tmp_path / "requests.csv").write_bytes(text.encode())
        return signoff("backtest", "loan", "requests.csv", *options)

    return run


@pytest.mark.parametrize("name", ["spend", "Travel_2030", "loan-2", "7"])
def test_a_new_playbook_loads_beside_the_shipped_ones(name):
    assert signoff("playbook", "new", name).exit_code == 0
    assert signoff("playbook", "check", name, ROOT / "playbooks").exit_code == 0
    assert "File exists" in signoff("playbook", "new", name).stderr


def test_try_shows_evidence_rules_and_card_and_does_not_act(tmp_path):
    shown = signoff(
        "playbook", "try", "loan", "applicant_id=borderline", "amount=25000", "purpose=medical"
    ).stdout
    for part in (
        '"score": 665',
        "Rules: refer",
        "Debt to income: 50.91%",
        "Book a loan of $25,000",
        "[Approve]",
    ):
        assert part in shown
    signoff("playbook", "new", "spend")
    assert "Rules: approve" in signoff("playbook", "try", "spend", "item=Pen", "amount=2").stdout
    assert not (tmp_path / "spend/approved").exists()
    assert "amount: This is required." in signoff("playbook", "try", "spend", "item=Pen").stderr


def test_check_reports_keys_and_values_first_and_then_what_they_refer_to(tmp_path):
    folder = shutil.copytree(LOAN.folder, tmp_path / "mine")
    table = (folder / "thresholds.csv").read_text()
    (folder / "thresholds.csv").write_text(table.replace("660", "high").replace("0.40", ""))
    first = {
        "prefix: LOAN": "prefix: loan",
        "max_age: 30d": "max_age: soon",
        "refer_above: 0": "refer_abov: 0",
        "remind_after": "remind_afer",
    }
    later = {
        "tools.income_verification": "tools.income",
        "${credit_check.score}": "${credit_chek.score}",
        "${request.amount > 5": "${request.amont > 5",
        "http: ledger": "http: leger",
    }
    for made, reported, in_table in [(first | later, first, []), (later, later, [4, 5])]:
        source = LOAN.source
        for old, new in made.items():
            source = source.replace(old, new, 1)
        (folder / "playbook.yml").write_text(source)

        result = signoff("playbook", "check", "mine")

        *lines, count = result.stderr.splitlines()
        places = [
            f"playbook.yml:{source[: source.index(new)].count(chr(10)) + 1}" for new in reported.values()
        ]
        places += [f"thresholds.csv:{line}" for line in in_table]
        assert [line.removeprefix(f"{folder}/").partition(": ")[0] for line in lines] == places
        assert (result.exit_code, count) == (1, f"{len(places)} mistakes.")


def nested(template):
    levels = [f"a{n + 1}: &a{n + 1} " + template.replace("*", f"*a{n}") for n in range(40)]
    return "\n".join(["a0: &a0 {key: value}", *levels])


@pytest.mark.parametrize(
    "source",
    [
        nested("{<<: [*, *, *]}"),
        nested("[*, *, *]"),
        "a: &a [*a]",
        f"a: &a {'x' * 2000}\n? [{'*a, ' * 600}]\n: 1",
    ],
    ids=["merge keys", "aliases", "a cycle", "long text in a key"],
)
def test_check_refuses_yaml_that_blows_up(tmp_path, source):
    (tmp_path / "playbook.yml").write_text(source)
    result = signoff("playbook", "check")
    assert (
        result.exit_code == 1 and "aliases and merge keys written out, the file is over 1 MB" in result.stderr
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("review:", "reviw:"),
        ("action:", "acton:"),
        ("form:", "from:"),
        ("connections:", "conections:"),
        ("thresholds:", "threshold:"),
        ("type: money", "type: mony"),
        ("  look_up:", "  lookup:"),
        ("    row: >", "    roww: >"),
        ("  order:\n", "  my order:\n"),
    ],
)
def test_one_mistake_brings_no_others(tmp_path, old, new):
    (tmp_path / "playbook.yml").write_text(REFUND.source.replace(old, new, 1))
    lines = signoff("playbook", "check").stderr.splitlines()
    assert len(lines) == 2, lines


def test_the_published_schema_is_current_and_fits_the_playbooks():
    published = (ROOT / "docs/playbook.schema.json").read_text()
    assert signoff("playbook", "schema").stdout == published, (
        "signoff playbook schema > docs/playbook.schema.json"
    )
    validator = jsonschema.Draft202012Validator(json.loads(published))
    for path in [
        *ROOT.glob("playbooks/*/playbook.yml"),
        *ROOT.glob("recipes/*/playbook.yml"),
        REFUND.folder / "playbook.yml",
    ]:
        document = YAML(typ="safe").load(path)
        validator.validate(document | {"model": "none"})
        assert not validator.is_valid(document | {"titel": "Misspelt"})


def test_a_backtest_of_the_outside_applications(monkeypatch):
    folder = outside_data("loans")
    monkeypatch.setenv("LOAN_APPLICANTS", str(folder / "applicants.csv"))
    items = json.loads(signoff("backtest", "loan", folder / "requests.csv", "--json").stdout)
    rows = list(csv.DictReader((folder / "requests.csv").read_text().splitlines()))
    assert len(rows) == 1000
    assert [item["policy_result"] for item in items] == [row["expected_result"] for row in rows]


def test_a_new_policy_shows_what_flips(tmp_path, backtest):
    (tmp_path / "new.csv").write_text((LOAN.folder / "thresholds.csv").read_text().replace("660", "790"))
    items = json.loads(backtest(REQUESTS, "--policy", "new.csv", "--json").stdout)
    assert [(item["policy_result"], item["new_policy_result"], item["flipped"]) for item in items] == [
        ("approve", "refer", True),
        ("refer", "refer", False),
        ("decline", "decline", False),
    ]
    assert "approve -> refer: 1" in backtest(REQUESTS, "--policy", "new.csv").stdout


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + REQUESTS.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "Exported,today\n\n" + REQUESTS.replace("applicant_id", "APPLICANT").replace("\n", ",x\n"),
        REQUESTS.replace("25000.50", '"$25,000.50"').replace("9000", "9E+03"),
    ],
    ids=range(3),
)
def test_requests_as_people_save_them(backtest, text):
    plain, saved = (json.loads(backtest(each, "--json").stdout) for each in (REQUESTS, text))
    assert [item | {"row": 0} for item in saved] == [item | {"row": 0} for item in plain]


def test_a_bad_row_keeps_its_place_and_a_bad_file_gives_nothing(backtest):
    result = backtest(REQUESTS.replace("9000", "25.000"), "--json")
    assert [item["policy_result"] for item in json.loads(result.stdout)] == ["approve", None, "decline"]
    assert (
        result.exit_code == 1 and "requests.csv:3: amount: '25.000' can be read in two ways" in result.stderr
    )
    for text, message in [(REQUESTS + "Total,34100.50,\n", "Row 5"), ("applicant_id,amount\n", "'purpose'")]:
        result = backtest(text, "--json")
        assert (result.exit_code, result.stdout) == (1, "") and message in result.stderr
    assert json.loads(backtest("applicant_id,amount,purpose\n", "--json").stdout) == []


def test_a_playbook_is_found_by_name(tmp_path, monkeypatch):
    signoff("playbook", "new", "ours/spend")
    (tmp_path / "requests.csv").write_text("item,amount\nDesk,900\n")
    assert "There is no playbook 'spend'" in signoff("backtest", "spend", "requests.csv").stderr
    monkeypatch.setenv("SIGNOFF_PLAYBOOKS", "ours")
    assert "1 refer" in signoff("backtest", "spend", "requests.csv").stdout


def test_a_terminal_gets_a_progress_bar_beside_clean_json(tmp_path):
    (tmp_path / "requests.csv").write_text(REQUESTS)
    redactor, terminal = pty.openpty()
    command = [sys.executable, "-m", "bot", "backtest", "loan", "requests.csv", "--json"]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError), os.fdopen(redactor, "rb", buffering=0) as file:
        while chunk := file.read(4096):
            shown += chunk
    assert len(json.loads(done.stdout)) == 3 and b"3/3" in shown
