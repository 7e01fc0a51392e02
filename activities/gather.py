"""The step that collects evidence and applies policy."""

from activities.step import Budget, StepRun
from activities.tools import Tools, all_of
from signoff.calls.gathering import start_evidence
from signoff.cases import lifecycle, proposals, supplied
from signoff.cases.casefile import CaseFile
from signoff.cases.records import Evidence, Note, Values
from signoff.slack.client import SlackError, download
from signoff.store import cases, evidence
from signoff.store.evidence import StoredFile
from workflows.messages import Position

FILE_BUDGET = Budget(attempts=8, seconds=600)


async def gather(run: StepRun, file: CaseFile) -> Position:
    notes = await notes_of(run, file)
    if any(note.files for note in notes):
        await _keep_files(run, file)
    found = await _collect(run, file)
    return await run.finish(file, lambda locked: _conclude(run, locked, found, notes))


async def notes_of(run: StepRun, file: CaseFile) -> list[Note]:
    return await cases.notes(run.resources.database, file.case.id) if file.case.revision > 1 else []


async def _collect(run: StepRun, file: CaseFile) -> list[Evidence]:
    tools = await Tools.of(run, file)

    async def fetch(name: str, scope: Values) -> Evidence:
        call = file.spec.evidence[name]
        return await tools.call(f"{name}-{file.case.look}", name, call.label, call, scope, call.max_age)

    gathered = await all_of(start_evidence(file.spec, file.case.request, fetch))
    return [*gathered, *[await evidence.add(run.resources.database, one) for one in supplied.evidence(file)]]


def _conclude(run: StepRun, file: CaseFile, found: list[Evidence], notes: list[Note]) -> None:
    findings, previous = proposals.find(file, found), file.round
    if (round := file.live_round) and proposals.keep_or_void(file, round, findings):
        return
    if proposals.hold_for_thresholds(file):
        return
    file.log("evidence_gathered", evidence_ids=findings.evidence_ids, policy_result=findings.policy.result)
    recommendation = supplied.recommendation(file, findings.facts)
    if recommendation is None and previous and proposals.same_findings(previous.proposal.findings, findings):
        recommendation = previous.proposal.recommendation
    if recommendation or run.resources.claude is None or file.spec.model is None:
        proposals.open_round(file, findings, notes, recommendation, None)
    else:
        file.case.findings, file.case.turns = findings, 0
        lifecycle.move(file, "ask_model")


async def _keep_files(run: StepRun, file: CaseFile) -> None:
    """A file in the requester's DM is closed to reviewers, and its owner could delete it."""
    database = run.resources.database
    for attached in await evidence.files_to_fetch(database, file.case.id):
        try:
            stored = StoredFile(
                name=attached.name, content=await download(run.resources.slack, attached.id), error=None
            )
        except SlackError as error:
            if error.transient:
                await run.spend_attempt(
                    file, f"file-{attached.id}", FILE_BUDGET, 0, error.retry_after_seconds
                )
            stored = StoredFile(name=attached.name, content=None, error=error.code)
        await evidence.add_file(database, file.case.id, attached.id, stored)
