"""The admin commands that only read."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from pydantic import BaseModel

from bot.cli import output
from bot.cli.operator import run
from bot.services import queries
from bot.services.admin import audit, health_reports, listing, policy_changes, stats
from bot.services.admin.inputs import age, case_number
from bot.services.context import Signoff
from bot.slack.views import astext, status
from signoff.playbook.values import as_text
from signoff.store.incidents import Incident

T = TypeVar("T")


def cases(filter: listing.Filter, older: str | None, newer: str | None, limit: int, json: bool) -> None:
    async def find(signoff: Signoff, actor: str) -> listing.Page:
        filter.older, filter.newer = age(older) if older else None, age(newer) if newer else None
        return await listing.list_cases(signoff, actor, filter, limit)

    page = run(find)
    if _as_json(page, json):
        return
    if not page.cases:
        output.say("No case matches.")
        return
    output.table(
        ["Case", "Status", "Waits for", "Requester", "Filed", "Summary"],
        (
            (
                c.number,
                c.status + " (held)" * c.held,
                ", ".join(c.waiting_for),
                c.requester,
                c.created_at,
                c.summary,
            )
            for c in page.cases
        ),
    )
    _more(page.next)


def health(after: int, json: bool) -> None:
    report = run(lambda signoff, actor: health_reports.of_installation(signoff, actor, after))
    if not _as_json(report, json):
        output.table(["", ""], report.facts.items())
        if report.incidents:
            output.say("")
            _verdicts(report.incidents)
        _more(report.next)


def standing(case: str, json: bool) -> None:
    file = _on_case(lambda signoff, actor, number: queries.case_for(signoff, actor, "status", number), case)
    if json:
        output.as_json({"case": file.case.number, "status": file.case.status, "round": file.case.round})
    else:
        output.say(astext.as_text(status.plainly(file).blocks))


def case_health(case: str, json: bool) -> None:
    report = _on_case(health_reports.of_case, case, needs_temporal=True)
    if not _as_json(report, json):
        _verdicts([report.health])


def account(case: str, json: bool) -> None:
    report = _on_case(audit.audit, case)
    if not _as_json(report, json):
        output.say(report.text.rstrip())


def statistics(playbook: str | None, days: int, json: bool) -> None:
    report = run(lambda signoff, actor: stats.stats(signoff, actor, playbook, days))
    if not _as_json(report, json):
        output.say(f"Cases closed since {report.since}, by UTC")
        for figures in report.playbooks:
            output.say("")
            output.table([figures.playbook, ""], figures.facts.items())


def policy(playbook: str, number: int | None, json: bool) -> None:
    version, current = run(lambda signoff, actor: policy_changes.show(signoff, actor, playbook, number))
    if json:
        output.as_json(dict(version) | {"current": current})
        return
    output.say(f"Version {version.version} of {current}, by {version.author}: {version.reason}\n")
    if not version.thresholds:
        output.say("It has no thresholds.")
        return
    columns = list(dict.fromkeys(name for cells in version.thresholds.values() for name in cells))
    output.table(
        ["Row", *columns],
        (
            [row, *("" if cells.get(name) is None else as_text(cells[name]) for name in columns)]
            for row, cells in version.thresholds.items()
        ),
    )


def history(playbook: str, after: int | None, json: bool) -> None:
    report = run(lambda signoff, actor: policy_changes.history(signoff, actor, playbook, after))
    if not _as_json(report, json):
        output.table(
            ["When", "Who", "Did", "Changes", "Reason"],
            (
                (
                    e.at,
                    e.actor,
                    e.did,
                    "\n".join(f"{c.label}: {c.old} → {c.new}" for c in e.changes),
                    e.reason,
                )
                for e in report.entries
            ),
        )
        _more(report.next)


def _on_case(
    read: Callable[[Signoff, str, str], Awaitable[T]], case: str, *, needs_temporal: bool = False
) -> T:
    async def operation(signoff: Signoff, actor: str) -> T:
        return await read(signoff, actor, await case_number(signoff, case))

    return run(operation, needs_temporal=needs_temporal)


def _verdicts(incidents: list[Incident]) -> None:
    rows = ((one.subject, one.verdict, one.evidence, one.next_step) for one in incidents)
    output.table(["Subject", "Verdict", "Evidence", "Next step"], rows)


def _as_json(report: BaseModel, wanted: bool) -> bool:
    if wanted:
        output.as_json(report)
    return wanted


def _more(after: object) -> None:
    if after:
        output.say(f"\nThere are more. Add: --after {after}")
