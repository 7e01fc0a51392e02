"""The baseline's workflow, of 46 activities in a row, and the floor's, of none."""

from datetime import timedelta
from typing import Any

from temporalio import workflow

Json = dict[str, Any]
MAX_TURNS = 6


class Signalled:
    def __init__(self) -> None:
        self.reviewer = ""

    @workflow.signal
    def approve(self, reviewer: str) -> None:
        self.reviewer = reviewer

    async def approval(self, timeout: timedelta | None = None) -> None:
        await workflow.wait_condition(lambda: bool(self.reviewer), timeout=timeout)


@workflow.defn
class Floor(Signalled):
    @workflow.run
    async def run(self) -> None:
        await self.approval()


@workflow.defn
class UsualLoan(Signalled):
    @workflow.run
    async def run(self, case: Json) -> None:
        self.case, self.writes = case, 0
        messages = [{"role": "user", "content": case["question"]}]
        await _run("open_case", case)
        await self._write("session", {"requester": case["requester"]})
        await self._write("message", messages[0])
        await self._write("event", {"kind": "started"})
        await _run("set_status", case["id"], "gathering")

        advice = await self._consult(messages)
        await self._write("review", advice)
        await _run("set_status", case["id"], "awaiting_review")
        ts = await _run("post_card", case, advice)

        await self.approval(timedelta(days=3))
        await self._write("decision", {"reviewer": self.reviewer})
        await self._write("review", {"state": "approved"})
        await self._write("message", {"role": "user", "content": "Approved."})
        await self._write("event", {"kind": "approved"})
        await _run("set_status", case["id"], "approved")
        await _run("update_card", case, advice, ts)
        await _run("book_loan", case, advice, ts)

    async def _consult(self, messages: list[Json]) -> Json:
        for _ in range(MAX_TURNS):
            reply = await _run("ask_model", messages)
            messages.append({"role": "assistant", "content": reply["content"]})
            await self._write("message", messages[-1])
            use = reply["content"][-1]
            if use["name"] == "recommend":
                await self._write("metric", reply["usage"])
                return dict(use["input"])
            await self._write("tool_call", use)
            result = await _run("use_tool", use["name"], use["input"])
            await self._write("tool_result", {"id": use["id"], "result": result})
            answer = {"type": "tool_result", "tool_use_id": use["id"], "content": result}
            messages.append({"role": "user", "content": [answer]})
            await self._write("message", messages[-1])
            await self._write("metric", reply["usage"])
        return {"verdict": "request_info", "reasons": []}

    async def _write(self, kind: str, body: Json) -> None:
        self.writes += 1
        await _run("write", self.case["id"], self.writes, kind, body)


async def _run(activity: str, *arguments: object) -> Any:
    return await workflow.execute_activity(
        activity, args=arguments, start_to_close_timeout=timedelta(minutes=1)
    )
