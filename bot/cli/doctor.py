"""`signoff doctor`."""

import asyncio

import typer

from bot.cli.admin import Json


def doctor(json: Json = False) -> None:
    """Check the settings, Slack, the database, Temporal, the workers and the model, with a fix for each."""
    from bot.cli import output
    from bot.doctor import run_checks

    report = asyncio.run(run_checks())
    if json:
        output.as_json({"ok": report.ok, "checks": report.checks})
    else:
        for check in report.checks:
            result = "FAILED" if check.result == "failed" else check.result
            lines = [*check.found.splitlines(), *([f"Fix: {check.fix}"] if check.fix else [])]
            output.say(f"{result:8} {check.name}: " + f"\n{'':9}".join(lines))
    if not report.ok:
        raise typer.Exit(1)
