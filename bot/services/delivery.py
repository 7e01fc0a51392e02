"""Tells Temporal of a stored command. It can be repeated, and the relay repeats it until it is answered."""

import contextlib
import uuid
from datetime import timedelta

from temporalio.api.common.v1 import Payloads, WorkflowExecution
from temporalio.api.workflowservice.v1 import SignalWorkflowExecutionRequest
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from bot.services.context import Signoff
from signoff.cases.commands import Command
from workflows.case import CaseWorkflow
from workflows.messages import CommandSignal, Start, workflow_id

TIMEOUT = timedelta(seconds=10)
# Only an admin's command brings back a workflow that was stopped from outside.
RESTARTING = ("retry", "cancel", "resolve")


async def deliver(signoff: Signoff, command: Command) -> None:
    if command.kind == "start":
        await _start(signoff, command, WorkflowIDReusePolicy.REJECT_DUPLICATE)
    elif not await _signal(signoff, command) and command.kind in RESTARTING:
        await _start(signoff, command, WorkflowIDReusePolicy.ALLOW_DUPLICATE)


async def _start(signoff: Signoff, command: Command, reuse: WorkflowIDReusePolicy) -> None:
    with contextlib.suppress(WorkflowAlreadyStartedError):
        await signoff.temporal.start_workflow(
            CaseWorkflow.run,
            Start(command.case_id),
            id=workflow_id(command.case_id),
            task_queue=signoff.settings.task_queue,
            id_reuse_policy=reuse,
            request_eager_start=True,
            rpc_timeout=TIMEOUT,
        )


async def _signal(signoff: Signoff, command: Command) -> bool:
    """False when no workflow is running. One that starts later finds the command by itself."""
    client = signoff.temporal
    # The raw call takes our own request id, so that a redelivery adds nothing to the history.
    request = SignalWorkflowExecutionRequest(
        namespace=client.namespace,
        workflow_execution=WorkflowExecution(workflow_id=workflow_id(command.case_id)),
        signal_name="command",
        input=Payloads(payloads=await client.data_converter.encode([CommandSignal(command.id, command.seq)])),
        identity=client.identity,
        request_id=str(uuid.uuid5(command.case_id, command.id)),
    )
    try:
        await client.workflow_service.signal_workflow_execution(request, retry=True, timeout=TIMEOUT)
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        return False
    return True
