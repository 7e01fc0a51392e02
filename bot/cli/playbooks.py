"""`signoff playbook`: write and check a playbook, with no service running."""

import asyncio
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.common import SHIPPED_PLAYBOOKS, fail

if TYPE_CHECKING:
    from signoff.dry_run import DryRun
    from signoff.playbook.load import Playbook

STARTER = Path(__file__).with_name("starter")
PlaybookName = Annotated[
    str,
    typer.Argument(metavar="PLAYBOOK", help="A folder, or the name of a shipped or SIGNOFF_PLAYBOOKS one."),
]

app = typer.Typer(help="Write, check and try a playbook. Needs no running service.", no_args_is_help=True)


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
    from bot.cli.output import inert
    from signoff.calls.connections import variables
    from signoff.playbook import limits, lint, thresholds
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
        for remark in (*lint.remarks(found.spec), *limits.crossed(found.spec, thresholds.read_table(found))):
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
    from bot.cli.output import inert
    from signoff.dry_run import try_request
    from signoff.playbook.forms import InputError
    from signoff.playbook.load import PlaybookError

    loaded = load(playbook)
    if unclear := [field for field in fields or [] if "=" not in field]:
        fail(f"'{unclear[0]}' is not FIELD=VALUE. The fields are: {', '.join(loaded.spec.form)}.")
    values = dict(field.split("=", 1) for field in fields or [])
    try:
        typer.echo(inert(_dry_run_text(asyncio.run(try_request(loaded, values, requester)))))
    except InputError as error:
        fail("\n".join(f"{name}: {problem}" for name, problem in error.problems.items()))
    except PlaybookError as error:
        fail(error)


def load(playbook: str) -> "Playbook":
    from signoff.playbook.load import examine

    folder, *others = _folders(playbook)
    if others:
        fail(f"{playbook} holds several playbooks. Name one, such as {folder}.")
    found = examine(folder)
    if isinstance(found, list):
        fail("\n".join(map(str, found)))
    return found


def _installed() -> list[Path]:
    return [
        Path(path.strip())
        for path in os.environ.get("SIGNOFF_PLAYBOOKS", "").split(os.pathsep)
        if path.strip()
    ]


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
    judged = policy.evaluate(spec, facts)
    sections = {
        "Evidence": [
            f"{item.name} ({item.source}): "
            + (f"missing. {item.error}" if item.error else as_text(item.result))
            for item in run.evidence
        ],
        "Kept fields that the evidence doesn't have": lacking(spec, facts),
        f"Rules: {judged.result}": [card.rule_line(rule, 300) for rule in judged.rules]
        or ["There are none."],
        f"Card in {spec.review.channel}, without the model": _card_lines(run),
    }
    shown = ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join([*shown, "Nothing was posted or carried out."])


def _card_lines(run: "DryRun") -> list[str]:
    """What the card adds to the evidence and the rules."""
    from bot.slack.views import card, progress
    from bot.slack.views.blocks import one_line
    from bot.slack.views.markup import PLAIN
    from signoff.cases.eligibility import can_be_approved
    from signoff.playbook.forms import beneficiaries

    case, round, proposal = run.file.case, run.round, run.round.proposal
    others = (f"for {one}" for one in beneficiaries(run.file.spec, case.request) if one != case.requester)
    entries = [
        f"{case.number} · {one_line(proposal.summary, 150)}",
        " · ".join([run.file.spec.title, f"requested by {case.requester}", *others]),
        "Approve will",
        card.action_text(proposal.action),
        "" if can_be_approved(round) else f"⛔ This can't be approved: {card.obstacle(round)}.",
        *progress.stage_lines(round, {name: name for name in round.reviewers}, PLAIN),
        " ".join(f"[{button['text']['text']}]" for button in card.buttons(run.file, round)["elements"]),
        proposal.findings.policy_name,
    ]
    return [line for entry in entries if entry for line in entry.split("\n")]
