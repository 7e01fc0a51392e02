"""The answers to the commands that only read. They can be of any length: `pages` splits them."""

from bot.services.admin.audit import Audit, Entry
from bot.services.admin.health_reports import CaseHealth, InstallationHealth
from bot.services.admin.listing import Page
from bot.services.admin.policy_changes import History
from bot.services.admin.stats import Stats
from bot.services.health import INCIDENTS
from bot.slack.views import card, notices
from bot.slack.views.admin.pages import runs
from bot.slack.views.blocks import (
    SECTION_LIMIT,
    Block,
    actions,
    button,
    context,
    divider,
    escape,
    header,
    is_user,
    listed,
    mention,
    mrkdwn,
    one_line,
    plain,
    quotes,
    quotes_in_full,
    says,
    when,
)
from bot.slack.views.requests import STATUSES
from signoff.playbook.values import as_text
from signoff.store.incidents import Incident
from signoff.store.policies import Version
from signoff.store.reports import Listed

_MAX_NAMED = 3


def cases(page: Page, command: str) -> list[Block]:
    if not page.cases:
        return [says("No case matches. Closed cases are listed with `closed` or `all`.")]
    blocks = [says("*Cases*, newest first")]
    for case in page.cases:
        blocks += [divider(), says(_case_line(case), runs("Audit", "admin_open", f"audit {case.number}"))]
        blocks += [context(plain(one_line(case.summary, 150)))] if case.summary else []
    return blocks + _more("Older cases", command, page.next)


def checkup(report: InstallationHealth, *, may_act: bool) -> list[Block]:
    count = report.backlog.incidents
    headline = "🚨 *Something needs attention*" if count else "✅ *Nothing needs attention*"
    blocks = [says(f"{headline}\n{_facts(report.facts)}")]
    for incident in report.incidents:
        blocks += [divider(), *_verdict(incident, "", may_act)]
    return blocks + _more("More incidents", "health", report.next)


def case_health(report: CaseHealth, *, may_act: bool) -> list[Block]:
    return _verdict(report.health, f" · {STATUSES[report.status]}", may_act)


def audit(report: Audit) -> list[Block]:
    about = f"{escape(report.playbook)} · {STATUSES[report.status]}"
    blocks = [
        header(f"Audit of {report.case}"),
        says(about, button("Send as a file", "admin_file", report.case)),
    ]
    for entry in report.entries:
        blocks += [divider()] if entry.kind == "round_opened" else []
        details = (context(part["text"]) for part in quotes_in_full("\n".join(entry.details)))
        blocks += [says(_entry_line(entry)), *details]
    return blocks


def policy(version: Version, current: int) -> list[Block]:
    state = "in force" if version.version == current else f"version {current} is in force"
    blocks = [
        says(f"*Policy of {escape(version.playbook)}, version {version.version}* · {state}"),
        context(mrkdwn(f"By {_who(version.author)} · {when(version.created_at)}")),
        *quotes_in_full(f"Reason: {version.reason}"),
        divider(),
    ]
    for row, cells in version.thresholds.items():
        values = " · ".join(f"{name} {as_text(value)}" for name, value in cells.items() if value is not None)
        blocks += quotes_in_full(f"{row}: {values}")
    blocks += [] if version.thresholds else [says("It has no thresholds.")]
    return [*blocks, actions(runs("History", "admin_open", f"policy history {version.playbook}"))]


def history(report: History, *, may_act: bool) -> list[Block]:
    blocks = [says(f"*Changes to {escape(report.playbook)}*, newest first")]
    for entry in report.entries:
        back = button("Go back to this", "admin_roll_back", f"{report.playbook} {entry.version}")
        changes = [card.change_line(change, SECTION_LIMIT) for change in entry.changes]
        offered = may_act and entry.version not in (None, report.current)
        blocks += [
            divider(),
            says(f"{when(entry.at)} · {_who(entry.actor)} {entry.did}", back if offered else None),
            *quotes_in_full("\n".join([*changes, f"Reason: {entry.reason}"])),
        ]
    return blocks + _more("Earlier changes", f"policy history {report.playbook}", report.next)


def stats(report: Stats) -> list[Block]:
    blocks = [says(f"*Cases closed since {report.since}*, by UTC")]
    for figures in report.playbooks:
        facts = _facts(figures.facts) if figures.closed else "No case closed."
        blocks += [divider(), says(f"*{escape(figures.playbook)}*\n{facts}")]
    return blocks


def _case_line(case: Listed) -> str:
    line = f"*{case.number}* · {STATUSES[case.status]}{' (on hold)' if case.held else ''}"
    if waiting_for := case.waiting_for:
        rest = [f"{len(waiting_for) - _MAX_NAMED} more"] if waiting_for[_MAX_NAMED:] else []
        line += f" with {listed([*map(_who, waiting_for[:_MAX_NAMED]), *rest], 'or')}"
    return f"{line} · from {mention(case.requester)}, {when(case.created_at, '{ago}')}"


def _verdict(incident: Incident, about: str, may_act: bool) -> list[Block]:
    subject = incident.subject if incident.case_id else "Signoff"
    blocks = [
        says(f"*{subject}: {incident.verdict.replace('_', ' ')}*{about}"),
        *quotes_in_full(incident.evidence),
    ]
    blocks += [quotes(f"Next: {incident.next_step}")] if incident.next_step != "Nothing." else []
    return blocks + (notices.remedies(incident) if may_act and incident.verdict in INCIDENTS else [])


def _entry_line(entry: Entry) -> str:
    words = [
        word.replace(name, mention(name))
        if (name := word.rstrip(",")) in entry.people and is_user(name)
        else word
        for word in escape(entry.did).split(" ")
    ]
    mark = {"vote": "🗳️ ", "command_refused": "🚫 ", "forbidden": "🚫 "}.get(entry.kind, "")
    return f"{when(entry.at, '{date_num} {time_secs}')} · {mark}{_who(entry.actor)} {' '.join(words)}"


def _who(name: str) -> str:
    own = {"signoff": "Signoff", "playbook": "Signoff", "api": "The source system"}
    return own.get(name) or (mention(name) if is_user(name) else escape(one_line(name, 80)))


def _facts(facts: dict[str, str]) -> str:
    return "\n".join(f"{label}: {escape(value)}" for label, value in facts.items())


def _more(label: str, command: str, after: object) -> list[Block]:
    return [actions(runs(label, "admin_more", f"{command} after {after}"))] if after else []
