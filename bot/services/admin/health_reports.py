"""The health of the installation, and of one case."""

from pydantic import BaseModel

from bot.services import access, queries
from bot.services.context import Signoff
from bot.services.health import Health
from signoff.cases.operations import UNDO_SUFFIX
from signoff.cases.records import Case, Status
from signoff.store import policies, reports
from signoff.store.incidents import Incident
from signoff.store.reports import Backlog

PAGE = 10
MOST_COUNTED = 10_000
# An incident can quote the action and the destination, which a requester may not see.
_OWN = {"cause": "own_request", "evidence": "This is your own request.", "next_step": "Ask another admin."}


class InstallationHealth(BaseModel):
    """Incidents come oldest first. `next` is the `after` of the following page."""

    backlog: Backlog
    paused: list[str]
    incidents: list[Incident]
    next: int | None

    @property
    def facts(self) -> dict[str, str]:
        counts = {
            "Open incidents": self.backlog.incidents,
            "Commands not yet answered": self.backlog.commands,
            "Messages not yet in Slack": self.backlog.messages,
            "Cases on hold": self.backlog.held,
        }
        shown = {label: f"{n:,}{' or more' if n == MOST_COUNTED else ''}" for label, n in counts.items()}
        return shown | {"Paused playbooks": ", ".join(self.paused) or "none"}


class CaseHealth(BaseModel):
    status: Status
    health: Incident


async def of_installation(signoff: Signoff, actor: str, after: int = 0) -> InstallationHealth:
    await access.require(signoff, actor, "health")
    found = await reports.open_incidents(signoff.database, actor, after, PAGE + 1)
    incidents = [one.model_copy(update=_OWN) if own else one for one, own in found[:PAGE]]
    return InstallationHealth(
        backlog=await reports.backlog(signoff.database, MOST_COUNTED),
        paused=[name for name, state in (await policies.states(signoff.database)).items() if state.paused],
        incidents=incidents,
        next=incidents[-1].id if found[PAGE:] else None,
    )


async def of_case(signoff: Signoff, actor: str, number: str) -> CaseHealth:
    file = await queries.case_for(signoff, actor, "health", number)
    return CaseHealth(
        status=file.case.status, health=as_incident(file.case, await queries.health_of(signoff, file))
    )


def as_incident(case: Case, health: Health) -> Incident:
    return Incident(
        subject=case.number,
        case_id=case.id,
        playbook=case.playbook,
        verdict=health.verdict,
        cause=health.cause,
        evidence=health.evidence,
        next_step=health.next_step,
        operation_id=f"{case.operation_id}{UNDO_SUFFIX}" if health.cause == "undo" else case.operation_id,
    )
