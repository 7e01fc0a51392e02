import json
import subprocess
import sys
import traceback

import pytest

from signoff.model.claude import Claude, ModelError
from tests.claudesim import ClaudeSim, Raw, drop, error, hang, text, tool_use

QUESTION = {"role": "user", "content": "Is the applicant known?"}
REQUEST = {"model": "claude-sonnet-5-6", "max_tokens": 32_000, "messages": [QUESTION]}


def closed(**properties):
    return {"type": "object", "properties": properties, "additionalProperties": False}


def strict_tool(schema):
    return {"tools": [{"name": "look_up", "strict": True, "input_schema": schema}]}


@pytest.fixture
async def sim():
    sim = ClaudeSim()
    await sim.start()
    yield sim
    await sim.stop()


@pytest.fixture
async def claude(sim, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", sim.api_key)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", sim.url)
    claude = Claude()
    yield claude
    await claude.close()


@pytest.fixture
async def second_turn(sim, claude):
    """A valid request that answers two tool calls."""
    request = {**REQUEST, "system": "Be brief.", **strict_tool(closed(id={"type": "string"}))}
    sim.script = [tool_use(("look_up", {"id": "a"}), ("look_up", {"id": "b"}))]
    reply = await claude.ask(request, 10)
    results = [{"type": "tool_result", "tool_use_id": c["id"], "content": "yes"} for c in reply.content[1:]]
    turns = [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
    return {**request, "messages": [dict(QUESTION), *turns]}


async def failure(claude, request=REQUEST, timeout_seconds=10):
    with pytest.raises(ModelError) as caught:
        await claude.ask(request, timeout_seconds)
    return caught.value


async def test_a_reply_goes_back_unchanged_in_the_next_turn(sim, claude, second_turn):
    sim.respond = lambda body: text(f"{len(body['messages'])} messages")
    reply = await claude.ask(second_turn, 10)
    assert reply.content[0]["type"] == "thinking"
    assert reply.content[1] == {"type": "text", "text": "3 messages"}
    assert (reply.stop_reason, reply.model) == ("end_turn", "claude-sonnet-5-6")


async def test_input_tokens_include_the_cache(sim, claude):
    usage = {"input_tokens": 1, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 300}
    message = {"type": "message", "content": [], "stop_reason": "a_new_reason", "model": "m"}
    sim.script = [Raw(200, json.dumps({**message, "usage": {**usage, "output_tokens": 7}}))]
    reply = await claude.ask(REQUEST, 10)
    assert (reply.input_tokens, reply.output_tokens, reply.stop_reason) == (321, 7, "a_new_reason")


@pytest.mark.parametrize(
    ("answer", "cause", "permanent", "retry_after"),
    [
        (error(400), "the request was refused", True, None),
        (error(401), "the API key was refused", True, None),
        (error(402), "the account has a billing problem", True, None),
        (error(403), "the API key lacks permission", True, None),
        (error(404), "the model was not found", True, None),
        (error(408), "timed out", False, None),
        (error(409), "busy", False, None),
        (error(413), "the request was too large", True, None),
        (error(429, retry_after=7), "rate limited", False, 7),
        (error(429, retry_after="nan"), "rate limited", False, None),
        (error(429, 7, "enforced_spend_limit_reached"), "the spending limit was reached", True, None),
        (error(429, 7, "contract_spend_limit_reached"), "the spending limit was reached", True, None),
        (error(500), "a server error", False, None),
        (error(529), "overloaded", False, None),
        (Raw(503, "<html>", {"retry-after-ms": "1500", "retry-after": "2"}), "a server error", False, 1.5),
        (Raw(500, "", {"x-should-retry": "false"}), "a server error", True, None),
        (Raw(400, "", {"x-should-retry": "true"}), "the request was refused", False, None),
        (Raw(307, "", {"location": "/v1/messages"}), "the request was refused", True, None),
        (Raw(200, error(529).body), "overloaded", False, None),
        (Raw(200, "<html>Words from the server."), "the reply was unreadable", False, None),
        (Raw(200, '{"type": "message"}'), "the reply was unreadable", False, None),
        (drop(), "could not be reached", False, None),
    ],
)
async def test_a_failure_is_classified_after_one_request(sim, claude, answer, cause, permanent, retry_after):
    sim.script = [answer]
    failed = await failure(claude)
    assert (failed.cause, failed.permanent, failed.retry_after_seconds) == (cause, permanent, retry_after)
    assert len(sim.requests) == 1
    assert failed.__context__ is None
    assert "Words from" not in "".join(traceback.format_exception(failed))


async def test_silence_times_out(sim, claude):
    sim.script = [hang(60)]
    failed = await failure(claude, timeout_seconds=0.3)
    assert (failed.cause, failed.permanent) == ("timed out", False)


async def test_a_wrong_key_and_an_unknown_model_are_permanent(sim, claude):
    stranger = Claude(api_key="wrong", base_url=sim.url)
    assert (await failure(stranger)).cause == "the API key was refused"
    await stranger.close()
    assert (await failure(claude, {**REQUEST, "model": "claude-2"})).cause == "the model was not found"


async def test_a_parameter_that_the_sdk_refuses_is_permanent(sim, claude):
    assert (await failure(claude, {**REQUEST, "temperature": 0})).permanent
    assert sim.requests == []


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"extra_headers": {"anthropic-version": "2020-01-01"}}, "anthropic-version"),
        ({"extra_body": {"temperature": 0}}, "temperature"),
        ({"thinking": {"type": "disabled"}}, "thinking"),
        ({"tool_choice": {"type": "any"}}, "tool_choice"),
        ({"output_config": {"effort": "huge"}}, "effort"),
        ({"messages": [QUESTION, {"role": "assistant", "content": "{"}]}, "prefill"),
        ({"messages": [{"role": "user", "content": ""}]}, "empty"),
        (strict_tool({"type": "object"}), "additionalProperties"),
        (strict_tool(closed(age={"type": "integer", "minimum": 0})), "minimum"),
        (strict_tool(closed(parent={"$ref": "#"})), "recursion"),
        ({"output_config": {"format": {"type": "json_schema", "schema": closed(a={})}}}, "type required"),
    ],
)
async def test_the_simulator_rejects_bad_settings(sim, claude, change, reason):
    assert (await failure(claude, {**REQUEST, **change})).permanent
    assert reason in sim.rejected[0]


@pytest.mark.parametrize(
    ("tamper", "reason"),
    [
        (lambda request: request.update(system="Be thorough."), "was changed"),
        (lambda request: request["tools"][0].update(description="New"), "was changed"),
        (lambda request: request["messages"][0].update(content="Another question"), "was changed"),
        (lambda request: request["messages"][1]["content"][0].update(thinking="Other"), "was changed"),
        (lambda request: request["messages"][1]["content"].pop(0), "removed"),
        (lambda request: request["messages"][2]["content"].pop(), "needs one tool_result"),
        (lambda request: request["messages"][2]["content"].insert(0, text("Hi").blocks[0]), "come first"),
    ],
)
async def test_the_simulator_rejects_a_damaged_transcript(sim, claude, second_turn, tamper, reason):
    tamper(second_turn)
    assert (await failure(claude, second_turn)).permanent
    assert reason in sim.rejected[0]


def test_importing_the_module_does_not_import_the_sdk():
    check = "import sys, signoff.model.claude; print('anthropic' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "False"
