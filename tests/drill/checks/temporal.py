"""Each case's history: it ends, it agrees with Postgres, and it holds no content."""

import asyncio
import json
from datetime import timedelta

from temporalio.api.enums.v1 import WorkflowTaskFailedCause
from temporalio.client import Client
from temporalio.service import RPCError

from tests.drill.markers import leaks_in_history
from workflows.messages import workflow_id

AT_ONCE = 8
MAX_SECONDS = 60
COMPLETED = "workflow_execution_completed_event_attributes"
BUGS = (
    WorkflowTaskFailedCause.WORKFLOW_TASK_FAILED_CAUSE_NON_DETERMINISTIC_ERROR,
    WorkflowTaskFailedCause.WORKFLOW_TASK_FAILED_CAUSE_WORKFLOW_WORKER_UNHANDLED_FAILURE,
)


async def still_running(address):
    client = await Client.connect(address)
    return (
        await client.count_workflows("ExecutionStatus = 'Running'", rpc_timeout=timedelta(seconds=5))
    ).count


async def violations(address, dossiers):
    client, slots = await Client.connect(address), asyncio.Semaphore(AT_ONCE)

    async def check(dossier):
        number = dossier.story.number
        async with slots:
            try:
                history = await client.get_workflow_handle(workflow_id(dossier.case["id"])).fetch_history()
            except RPCError as error:
                return [f"temporal: {number}: its history can't be read: {error.status.name}"]
        leaks = [f"markers: {number}: {leak}" for leak in leaks_in_history(history)]
        return leaks + [f"temporal: {number}: {problem}" for problem in _problems(dossier, history)]

    try:
        results = await asyncio.wait_for(asyncio.gather(*map(check, dossiers)), MAX_SECONDS)
    except TimeoutError:
        return [f"temporal: the histories could not be read in {MAX_SECONDS} seconds"]
    return [violation for found in results for violation in found]


def _problems(dossier, history):
    if not history.events[-1].HasField(COMPLETED):
        yield "its workflow has not completed"
    stored = {command["id"] for command in dossier.commands}
    for event in history.events:
        for payload in event.workflow_execution_signaled_event_attributes.input.payloads:
            if (id := json.loads(payload.data)["command_id"]) not in stored:
                yield f"it was signalled the command {id}, which Postgres doesn't have"
        if (failed := event.workflow_task_failed_event_attributes).cause in BUGS:
            yield f"its workflow code failed: {failed.failure.message[:200]}"
