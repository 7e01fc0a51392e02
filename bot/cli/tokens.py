"""`signoff token`. Its work is imported when needed, so that other commands start quickly."""

from typing import Annotated

import typer
from typer import Argument, Option

from bot.cli.common import Json

app = typer.Typer(help="Make, list and revoke the API's tokens.", no_args_is_help=True)
Name = Annotated[str, Argument(help="What cards and the log call the token, such as deploy-bot.")]


@app.command()
def create(
    name: Name,
    playbook: Annotated[list[str], Option(help="A playbook that it may use. Repeat it for more.")],
    evidence: Annotated[
        bool, Option("--evidence", help="It may also read evidence and reviewers' internal reasons.")
    ] = False,
) -> None:
    """Make a token and print it. It can't be shown again."""
    from bot.cli import operator
    from bot.services import tokens

    print(operator.run(lambda signoff, actor: tokens.create(signoff, actor, name, playbook, evidence)))


@app.command("list")
def list_tokens(json: Json = False) -> None:
    """List the tokens, without their secrets."""
    from bot.cli import operator, output
    from bot.services import tokens

    found = operator.run(tokens.listed)
    if json:
        output.as_json(found)
        return
    rows = (
        (t.name, ", ".join(t.playbooks), "yes" if t.reads_evidence else "no", t.created_at, t.revoked_at)
        for t in found
    )
    output.table(["Name", "Playbooks", "Reads evidence", "Made", "Revoked"], rows)


@app.command()
def revoke(name: Name) -> None:
    """Revoke a token, at once."""
    from bot.cli import operator, output
    from bot.services import tokens

    operator.run(lambda signoff, actor: tokens.revoke(signoff, actor, name))
    output.say(f"{name} is revoked.")
