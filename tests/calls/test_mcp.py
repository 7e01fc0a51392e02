import json
from pathlib import Path

import pytest

from demo.process import free_port
from signoff.calls.errors import CallError
from signoff.playbook.calls import Call
from signoff.playbook.load import PlaybookError, parse
from tests.calls.servers import MCP_COMMAND
from tests.shop import refund_playbook
from tests.unit.playbook.samples import operation

ALLOW = ["customer", "surroundings", "hang", "flood", "give_credit", "find_credit", "absent"]
ACTION = {
    "label": "Give credit",
    "run": {"mcp": "remote", "tool": "give_credit"},
    "look_up": {"mcp": "remote", "tool": "find_credit"},
}


def playbook(**changes):
    spec = refund_playbook() | {"action": ACTION} | changes
    spec["connections"] |= {
        "remote": {"url_env": "BILLING_URL", "token_env": "BILLING", "allow": ALLOW},
        "local": {"command": MCP_COMMAND, "env": ["BILLING"], "allow": ALLOW},
    }
    return parse("credit", json.dumps(spec), "", Path(__file__).parent)


@pytest.fixture(autouse=True)
def settings(monkeypatch, mcp_url):
    monkeypatch.setenv("BILLING_URL", mcp_url)
    monkeypatch.setenv("BILLING", "the-billing-secret")
    monkeypatch.setenv("NOT_PASSED_ON", "something")


async def read(caller, tool, server="remote", timeout="60s", **arguments):
    return await caller.read(playbook(), Call(mcp=server, tool=tool, timeout=timeout), arguments, {})


async def test_a_server_at_a_url_gets_the_token_and_cannot_show_it(caller):
    assert await read(caller, "customer", id="7") == {"id": "7", "credit": 50}
    assert (await read(caller, "surroundings"))["header"] == "Bearer [redacted]"


async def test_a_local_server_gets_only_its_variables_and_cannot_show_them(caller, capfd):
    assert await read(caller, "surroundings", "local") == {
        "given": "[redacted]",
        "other": None,
        "header": None,
    }
    assert "the-billing-secret" not in "".join(capfd.readouterr())


@pytest.mark.parametrize(
    ("tool", "options", "message", "permanent"),
    [
        ("customer", {"id": "nobody"}, "There is no such customer.", True),
        ("flood", {}, "over 100 kB", True),
        ("hang", {"timeout": "300ms"}, "gave no answer", False),
        ("unlisted", {}, "doesn't allow the tool unlisted", True),
    ],
)
async def test_a_failure_says_what_is_missing(caller, tool, options, message, permanent):
    with pytest.raises(CallError, match=message) as caught:
        await read(caller, tool, **options)
    assert caught.value.permanent == permanent


async def test_an_action_is_sent_and_looked_up(caller):
    loaded, credit = playbook(), operation({"id": "7", "amount": 12.5})
    action = loaded.spec.action
    assert (await caller.look_up(loaded, action, credit)).seen == "not_found"
    assert (await caller.send(loaded, action, credit)).reply == "accepted"
    assert await caller.fetch(loaded, action, credit) == {"amount": 12.5}
    assert (await caller.look_up(loaded, action, credit)).seen == "delivered"
    assert (await caller.send(loaded, action, operation({"id": "8"}))).reply == "silence"


async def test_a_server_that_is_down_was_certainly_sent_nothing(caller, monkeypatch):
    monkeypatch.setenv("BILLING_URL", f"http://127.0.0.1:{free_port()}/mcp")
    loaded = playbook()
    sent = await caller.send(loaded, loaded.spec.action, operation({"id": "7", "amount": 1}))
    assert (sent.reply, sent.detail) == ("unreachable", "remote can't be reached, or doesn't speak MCP.")
    with pytest.raises(CallError) as caught:
        await read(caller, "customer", id="7")
    assert not caught.value.permanent


@pytest.mark.parametrize(("tool", "message"), [("wipe", "doesn't allow"), ("give_credit", "may only read")])
def test_the_model_gets_neither_an_unlisted_tool_nor_the_action(tool, message):
    with pytest.raises(PlaybookError, match=message):
        playbook(tools={"help": {"description": "Helps.", "mcp": "remote", "tool": tool}})
