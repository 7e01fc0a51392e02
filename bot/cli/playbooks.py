"""`signoff playbook` and `signoff backtest`: write, check and try a playbook, with no service running."""

import asyncio
import json
import os
import re
import sys
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli.output import SHIPPED_PLAYBOOKS, fail, inert

if TYPE_CHECKING:
    from signoff.dry_run import DryRun, Tested
    from signoff.playbook.load import Playbook
    from signoff.playbook.policy import Policy

STARTER = Path(__file__).with_name("starter")
PlaybookName = Annotated[
    str,
    typer.Argument(metavar="PLAYBOOK", help="A folder, or the name of a shipped or SIGNOFF_PLAYBOOKS one."),
]

app = typer.Typer(help="Write, check and try a playbook. Needs no running service.", no_args_is_help=True)
Item = dict[str, Any]
RESULTS = ("approve", "refer", "decline")


@app.command()
def new(folder: Annotated[Path, typer.Argument(metavar="NAME", help="The folder to create.")]) -> None:
    """Write a small playbook that works as it is."""
    from signoff.playbook.load import NAME, folders_in

    name = folder.name
    if not NAME.fullmatch(name):
        fail(f"'{name}' can't name a playbook. Use letters, digits, - and _ only.")
    prefix = re.sub("[^A-Z]", "", name.upper())[:16] or "CASE"
    # A shipped playbook's prefix is its name, and the demo runs those beside this one.
    if any(prefix == other.name.upper() and name != other.name for other in folders_in(SHIPPED_PLAYBOOKS)):
        prefix = f"MY{prefix}"
    words = {"STARTER": prefix, "Starter": re.sub("[-_]", " ", name).capitalize(), "starter": name.lower()}
    try:
        folder.mkdir(parents=True)
        (folder / "demo").mkdir()
        for file in ("playbook.yml", "tools.py", "demo/demo.yml"):
            text = (STARTER / file).read_text(encoding="utf-8")
            (folder / file).write_text(re.sub("|".join(words), lambda word: words[word[0]], text), "utf-8")
    except OSError as error:
        fail(f"{folder} can't be created: {error.strerror}.")
    typer.echo(
        f"Wrote {folder / 'playbook.yml'}. Next:\n"
        f"  signoff playbook try {folder} item=Keyboard amount=120\n"
        f"  signoff demo --playbooks {folder}"
    )


@app.command()
def check(
    playbooks: Annotated[
        list[str] | None,
        typer.Argument(help="Folders or names. By default SIGNOFF_PLAYBOOKS, or else the current folder."),
    ] = None,
) -> None:
    """Report mistakes, each with its file, line and remedy."""
    from signoff.calls.connections import variables
    from signoff.playbook import lint, thresholds
    from signoff.playbook.load import PlaybookError, examine, load_all

    folders = [folder for one in playbooks or _installed() or ["."] for folder in _folders(str(one))]
    mistakes: list[PlaybookError] = []
    for folder in folders:
        found = examine(folder)
        if isinstance(found, list):
            mistakes += sorted(found, key=lambda error: (error.file, error.line or 0))
            continue
        unset = ", ".join(name for name in variables(found.spec) if not os.environ.get(name))
        typer.echo(f"{found.name}: no mistakes." + (f" To run, it needs {unset}." if unset else ""))
        for remark in (
            *lint.remarks(found.spec),
            *thresholds.crossed_limits(found.spec, thresholds.read_table(found)),
        ):
            typer.echo(inert(f"  Note: {remark}"))
    if not mistakes:
        try:
            load_all(folders)  # They can still clash with each other.
        except PlaybookError as error:
            mistakes.append(error)
    if mistakes:
        fail("\n".join([*map(str, mistakes), f"{len(mistakes)} mistake{'s' if mistakes[1:] else ''}."]))


@app.command()
def schema() -> None:
    """Print the JSON Schema of playbook.yml, for an editor."""
    from signoff.playbook.schema import json_schema

    typer.echo(json_schema(), nl=False)


@app.command("try")
def try_(
    playbook: PlaybookName,
    fields: Annotated[list[str] | None, typer.Argument(metavar="FIELD=VALUE...", help="The request.")] = None,
    requester: Annotated[str, typer.Option(help="The requester's Slack id.")] = "UREQUESTER",
) -> None:
    """Gather one request's evidence, and print it with the rules and the card. Neither posts nor acts."""
    from signoff.dry_run import try_request
    from signoff.playbook.forms import InputError
    from signoff.playbook.load import PlaybookError

    loaded = _load(playbook)
    if unclear := [field for field in fields or [] if "=" not in field]:
        fail(f"'{unclear[0]}' is not FIELD=VALUE. The fields are: {', '.join(loaded.spec.form)}.")
    values = dict(field.split("=", 1) for field in fields or [])
    try:
        typer.echo(inert(_dry_run_text(asyncio.run(try_request(loaded, values, requester)))))
    except InputError as error:
        fail("\n".join(f"{name}: {problem}" for name, problem in error.problems.items()))
    except PlaybookError as error:
        fail(error)


def _load(playbook: str) -> "Playbook":
    from signoff.playbook.load import examine

    folder, *others = _folders(playbook)
    if others:
        fail(f"{playbook} holds several playbooks. Name one, such as {folder}.")
    found = examine(folder)
    if isinstance(found, list):
        fail("\n".join(map(str, found)))
    return found


def _installed() -> list[Path]:
    paths = map(str.strip, os.environ.get("SIGNOFF_PLAYBOOKS", "").split(os.pathsep))
    return [Path(path) for path in paths if path]


def _folders(playbook: str) -> list[Path]:
    from signoff.playbook.errors import PlaybookError, nearest
    from signoff.playbook.load import folders_in

    given = Path(playbook)
    try:
        return folders_in(given.parent if given.is_file() and given.stem == "playbook" else given)
    except PlaybookError as error:
        no_folder = error
    try:
        known = {
            one.name: one for path in (SHIPPED_PLAYBOOKS, *_installed()) for one in folders_in(path.resolve())
        }
    except PlaybookError as error:
        fail(f"SIGNOFF_PLAYBOOKS: {error}")
    if playbook not in known:
        fail(
            no_folder if given.exists() else f"There is no playbook '{playbook}'. {nearest(playbook, known)}"
        )
    return [known[playbook]]


def _dry_run_text(run: "DryRun") -> str:
    from bot.slack.views import card
    from signoff.cases.redaction import lacking
    from signoff.playbook import policy
    from signoff.playbook.values import as_text

    spec, round = run.file.spec, run.round
    facts = round.proposal.findings.facts
    applied = policy.evaluate(spec, facts)
    sections = {
        "Evidence": [
            f"{item.name} ({item.source}): "
            + (f"missing. {item.error}" if item.error else as_text(item.result))
            for item in run.evidence
        ],
        "Kept fields that the evidence doesn't have": lacking(spec, facts),
        f"Rules: {applied.result}": [card.rule_line(rule, 300) for rule in applied.rules]
        or ["There are none."],
        f"Card in {spec.review.channel}, without the model": _card_lines(run),
    }
    shown = ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join([*shown, "Nothing was posted or carried out."])


def _card_lines(run: "DryRun") -> list[str]:
    """What the card adds to the evidence and the rules."""
    from bot.slack.views import card
    from bot.slack.views.blocks import one_line
    from bot.slack.views.markup import PLAIN
    from signoff.cases.eligibility import can_be_approved
    from signoff.playbook.forms import beneficiary

    case, round, proposal = run.file.case, run.round, run.round.proposal
    person = beneficiary(run.file.spec, case.request)
    others = [f"for {person}"] if person and person != case.requester else []
    entries = [
        f"{case.number} · {one_line(proposal.summary, 150)}",
        " · ".join([run.file.spec.title, f"requested by {case.requester}", *others]),
        "Approve will",
        card.action_text(proposal.action),
        "" if can_be_approved(round) else f"⛔ This can't be approved: {card.obstacle(round)}.",
        *card.stage_lines(round, {name: name for name in round.reviewers}, PLAIN),
        " ".join(f"[{button['text']['text']}]" for button in card.buttons(run.file, round)["elements"]),
        proposal.findings.policy_name,
    ]
    return [line for entry in entries if entry for line in entry.split("\n")]


def backtest(
    playbook: PlaybookName,
    file: Annotated[
        Path, typer.Argument(metavar="FILE.csv", help="One request a row, a column for each field.")
    ],
    policy: Annotated[
        Path | None, typer.Option(metavar="NEW.csv", help="Thresholds to compare with.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list, in the file's order.")] = False,
) -> None:
    """Show each request's policy result, and what new thresholds would flip. Needs no running service."""
    import uvloop

    from signoff import dry_run
    from signoff.playbook.errors import PlaybookError
    from signoff.playbook.files import read_requests
    from signoff.playbook.thresholds import read_csv

    loaded = _load(playbook)
    if policy and loaded.spec.thresholds is None:
        fail(f"The playbook {loaded.name} has no thresholds to compare.")
    if file.exists() and not file.is_file():
        fail(f"{file} is not a regular file. The requests are read twice, so save them to one.")
    try:
        new_table = read_csv(loaded.spec, policy) if policy else None
        # A first pass, so that a broken file stops before any tool is called.
        total = sum(1 for _ in read_requests(loaded.spec, file))
        tested = dry_run.backtest(loaded, read_requests(loaded.spec, file), new_table)
        counts = uvloop.run(_print_all(tested, total, file, as_json))
    except PlaybookError as error:
        fail(error)
    typer.echo(_summary(counts, total, compared=policy is not None), err=as_json)
    if counts["invalid"]:
        raise typer.Exit(1)


async def _print_all(rows: AsyncIterator["Tested"], total: int, file: Path, as_json: bool) -> Counter[str]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    counts: Counter[str] = Counter()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console, done = Console(stderr=True, soft_wrap=True), 0
    with Progress(
        *columns,
        console=console,
        transient=True,
        disable=not sys.stderr.isatty(),
        redirect_stdout=sys.stdout.isatty(),
    ) as progress:
        bar = progress.add_task("Backtest", total=total)
        async for tested in rows:
            item, done = _item(tested), done + 1
            counts.update(_tallies(item))
            if tested.error:
                print(inert(f"{file}:{item['row']}: {tested.error}"), file=sys.stderr)
            if as_json:
                print("[" if done == 1 else " ", json.dumps(item), "]" if done == total else ",", sep="")
            elif not tested.error:
                print(inert(_line(item)))
            progress.update(bar, completed=done)
    if as_json and not total:
        print("[]")
    return counts


def _item(tested: "Tested") -> Item:
    item: Item = {"row": tested.row.line}
    if tested.error:
        return item | {"input": tested.row.cells, "policy_result": None, "error": tested.error}
    today, *new = tested.results
    item |= {
        "input": tested.request,
        "policy_result": today.result,
        "reasons": _reasons(today),
        "missing": tested.missing,
        "policy_row": tested.policy_row,
    }
    for policy in new:
        item |= {
            "new_policy_result": policy.result,
            "new_reasons": _reasons(policy),
            "flipped": policy.result != today.result,
        }
    return item


def _reasons(policy: "Policy") -> list[str]:
    return [
        f"{rule.name}: {rule.shown_value} ({rule.shown_limit})"
        for rule in policy.rules
        if rule.result != "approve"
    ]


def _line(item: Item) -> str:
    result, reasons = item["policy_result"], item["reasons"]
    if item.get("flipped"):
        result, reasons = f"{result} -> {item['new_policy_result']}", item["new_reasons"]
    why = [f"{name} is missing: {error}" for name, error in item["missing"].items()] or reasons
    request = ", ".join(map(str, item["input"].values()))
    row = [item["policy_row"]] if _by_default_row(item) else []
    return " | ".join([f"{item['row']:>6}  {result:7}", request, *why, *row]).replace("\n", " ")


def _by_default_row(item: Item) -> bool:
    return bool(item.get("policy_row", "").startswith("default row"))


def _tallies(item: Item) -> list[str]:
    tallies = [item["policy_result"] or "invalid", *(["missing"] if item.get("missing") else [])]
    tallies += ["default"] if _by_default_row(item) else []
    if item.get("flipped"):
        tallies.append(f"{item['policy_result']} -> {item['new_policy_result']}")
    return tallies


def _summary(counts: Counter[str], total: int, *, compared: bool) -> str:
    lines = [f"Requests: {total:,} ({', '.join(f'{counts[result]:,} {result}' for result in RESULTS)})"]
    if compared:
        flips = {flip: count for flip, count in sorted(counts.items()) if "->" in flip}
        lines.append(f"Flipped by the new policy: {sum(flips.values()):,}")
        lines += [f"  {flip}: {count:,}" for flip, count in flips.items()]
    for tally, label in (
        ("missing", "Judged with evidence missing"),
        ("default", "Judged by the default row of thresholds"),
        ("invalid", "Not valid, and not judged"),
    ):
        lines += [f"{label}: {counts[tally]:,}"] if counts[tally] else []
    return "\n".join(lines)
