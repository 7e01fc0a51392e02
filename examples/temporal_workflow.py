"""A workflow in another project that waits for a verdict. It shares only HTTP with Signoff.

python examples/temporal_workflow.py old_orders
"""

import asyncio
import os
import sys
import uuid
from datetime import timedelta
from typing import Any

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.common import RetryPolicy
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    import approvals

ATTEMPT = timedelta(minutes=1)


@activity.defn
async def ask(table: str) -> str:
    # The run's id is the key, so a retry finds the same case.
    return await approvals.ask(str(activity.info().workflow_run_id), f"Archive {table}", {"table": table})


@activity.defn
async def verdict(case: str) -> str:
    outcome: str = (await approvals.outcome(case))["outcome"]
    if outcome in approvals.UNDECIDED:
        # Retries add nothing to the history, however long the review takes.
        raise ApplicationError("Not decided yet", next_retry_delay=timedelta(seconds=1))
    return outcome


@activity.defn
async def archive(case: str) -> str:
    # Read again, because permission can lapse while this waits for a worker.
    told = await approvals.outcome(case, wait=0)
    if told["outcome"] != "approved":
        return f"Not archived: {told['outcome']}"
    return await approvals.carry_out(case, told["release"], _archive)


async def _archive(arguments: dict[str, Any], operation_id: str) -> str:
    return f"Archived {arguments['table']} ({operation_id})"  # Your own work goes here.


@workflow.defn
class ArchiveTable:
    @workflow.run
    async def run(self, table: str) -> str:
        case = await workflow.execute_activity(
            ask, table, start_to_close_timeout=ATTEMPT, retry_policy=RetryPolicy(maximum_attempts=5)
        )
        outcome = await workflow.execute_activity(
            verdict, case, start_to_close_timeout=ATTEMPT, schedule_to_close_timeout=timedelta(days=7)
        )
        if outcome != "approved":
            return f"Not archived: {outcome}"
        return await workflow.execute_activity(
            archive, case, start_to_close_timeout=ATTEMPT, retry_policy=RetryPolicy(maximum_attempts=1)
        )


async def main(table: str) -> None:
    client, name = await Client.connect(os.environ["TEMPORAL_ADDRESS"]), f"archive-{uuid.uuid4()}"
    async with Worker(client, task_queue=name, workflows=[ArchiveTable], activities=[ask, verdict, archive]):
        print(await client.execute_workflow(ArchiveTable.run, table, id=name, task_queue=name))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
