"""`signoff mcp` and the examples, each as a process of its own."""

import asyncio
import json
import os
import shutil
import sys

import pytest
from mcp import Client, StdioServerParameters

from examples import approvals
from tests import claudesim
from tests.stack.agent_support import ACTION, ADVICE, outcome, propose, released, use_agent_playbook
from tests.stack.operating_support import run
from tests.world import ROOT, TOKEN


@pytest.fixture
async def env(world):
    use_agent_playbook(world)
    await world.use_claude()
    await world.start()
    return {"SIGNOFF_API_URL": world.api_url, "SIGNOFF_API_TOKEN": TOKEN, "SIGNOFF_REQUESTER": "UREQUESTER"}


async def start(world, env, *command):
    process = await asyncio.create_subprocess_exec(
        *command, env=os.environ | env, cwd=ROOT / "examples", stdout=asyncio.subprocess.PIPE
    )
    world.stack.callback(lambda: process.returncode is None and process.kill())
    return process


async def ended(process):
    printed = (await process.communicate())[0].decode()
    return process.returncode, printed


async def approve_another_action(case, action):
    await case.card()
    await case.add_facts(action=action)
    await case.approve(round=2)


async def deny(case):
    await case.click("UREVIEWER1", "Deny", values={"reason": "No"})


async def test_the_official_mcp_client_gets_a_decision(world, env):
    server = StdioServerParameters(command=sys.executable, args=["-m", "bot", "mcp"], env=env, cwd=ROOT)
    async with Client(server) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result
            return result.structured_content

        refused = await client.call_tool("request_approval", {"input": {"title": "Deploy"}})
        assert refused.is_error
        assert "needs the action" in refused.content[0].text

        handed_in = {"action": ACTION, "recommendation": ADVICE, "evidence": {"checks": {"passed": True}}}
        asked = await call("request_approval", input={"title": "Deploy"}, requester="UADMIN", **handed_in)
        assert (asked["outcome"], asked["release"]) == ("pending", None)
        case = world.case(asked["id"])
        assert (await case.read())["requester"] == "UREQUESTER"
        await case.click("UREVIEWER1", "Request info", values={"Question": "Why?"})
        assert (await call("get_decision", case_id=case.number))["question"] == "Why?"
        await call("add_facts", case_id=case.number, note="It fixes a bug.")
        await case.approve(round=2)

        told = await call("get_decision", case_id=case.number)
        assert (told["outcome"], told["release"]["arguments"]) == ("approved", ACTION)
        id = told["release"]["operation_id"]
        assert (await call("report_effect", case_id=case.number, operation_id=id, succeeded=True))[
            "outcome"
        ] == "done"


@pytest.mark.long
async def test_the_claude_loop_runs_only_what_was_approved(world, env):
    calls = [("refund", {"order": order, "amount": 40}) for order in ("A", "B")]
    world.claude.script = [claudesim.tool_use(*calls), claudesim.text("One of two.")]
    process = await start(world, env, sys.executable, "claude_loop.py", "Refund A and B")

    await approve_another_action(world.case("AGENT-1"), {"order": "A", "amount": 25})
    await deny(world.case("AGENT-2"))

    status, printed = await ended(process)
    assert (status, printed.count("Refunded"), printed.startswith("Refunded 25 on A")) == (0, 1, True)
    assert "Not run: denied" in json.dumps(world.claude.requests[-1])
    assert (await outcome(world.case("AGENT-1")))["outcome"] == "done"


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="needs curl and jq")
@pytest.mark.long
async def test_the_shell_script_deploys_only_what_was_approved(world, env):
    async def deploy(key, *command, **changes):
        return await start(world, env | changes, "bash", "deploy.sh", key, "web", "1.2", *command)

    process = await deploy("one", "echo")
    await approve_another_action(world.case("AGENT-1"), {"service": "web", "version": "$(exit) 2"})
    assert await ended(process) == (0, "web $(exit) 2\n")
    assert await ended(await deploy("one", "echo")) == (1, "")

    process = await deploy("two", "echo")
    await deny(world.case("AGENT-2"))
    assert await ended(process) == (1, "")

    process = await deploy("three", "false")
    await world.case("AGENT-3").approve()
    assert await ended(process) == (1, "")
    await world.case("AGENT-3").reaches(status="failed")

    wrong = env | {"SIGNOFF_REQUESTER": "nobody@example.com"}
    status, printed, errors = await run("bash", "examples/deploy.sh", "four", "web", "1.2", "echo", **wrong)
    assert (status, printed) == (1, "")
    assert "Nobody in the Slack workspace has this email" in errors


@pytest.mark.parametrize(("error", "told"), [(TimeoutError, "approved"), (approvals.NotDone, "failed")])
async def test_the_examples_report_a_failure_only_when_it_is_certain(world, env, monkeypatch, error, told):
    monkeypatch.setenv("SIGNOFF_API_URL", world.api_url)
    case = await propose(world)

    async def fail(*_):
        raise error

    with pytest.raises(error):
        await approvals.carry_out(case.number, await released(case), fail)
    assert (await outcome(case))["outcome"] == told


@pytest.mark.long
async def test_another_projects_workflow_waits_for_the_verdict(world, env):
    process = await start(world, env, sys.executable, "temporal_workflow.py", "orders")
    await approve_another_action(world.case("AGENT-1"), {"table": "old_orders"})
    assert (await ended(process))[1].startswith("Archived old_orders")
    assert (await outcome(world.case("AGENT-1")))["outcome"] == "done"

    process = await start(world, env, sys.executable, "temporal_workflow.py", "orders")
    await deny(world.case("AGENT-2"))
    assert await ended(process) == (0, "Not archived: denied\n")
