"""A Claude tool loop in which one tool needs a person's approval.

python examples/claude_loop.py "Refund $40 on order A-17. It arrived broken."
"""

import asyncio
import sys

import approvals
from anthropic import AsyncAnthropic
from anthropic.types import MessageParam, ToolParam, ToolResultBlockParam, ToolUseBlock
from approvals import Json

MAX_TURNS = 10
REFUND: ToolParam = {
    "name": "refund",
    "description": "Refund an order. A person approves it first.",
    "input_schema": {
        "type": "object",
        "properties": {"order": {"type": "string"}, "amount": {"type": "number"}},
        "required": ["order", "amount"],
    },
}


async def refund(arguments: Json, operation_id: str) -> str:
    # Call your payment provider here, with operation_id as its idempotency key.
    print(f"Refunded {arguments['amount']} on {arguments['order']} ({operation_id})")
    return "Refunded."


async def gated(use: ToolUseBlock) -> ToolResultBlockParam:
    case = await approvals.ask(use.id, "Refund an order", use.input)
    while (told := await approvals.outcome(case))["outcome"] in approvals.UNDECIDED:
        pass
    if told["outcome"] != "approved":
        refusal = f"Not run: {told['outcome']}. {told['message'] or ''}"
        return {"type": "tool_result", "tool_use_id": use.id, "content": refusal, "is_error": True}
    result = await approvals.carry_out(case, told["release"], refund)
    return {"type": "tool_result", "tool_use_id": use.id, "content": result}


async def main(task: str) -> None:
    messages: list[MessageParam] = [{"role": "user", "content": task}]
    async with AsyncAnthropic() as claude:
        for _ in range(MAX_TURNS):
            reply = await claude.messages.create(
                model="claude-sonnet-5-6", max_tokens=4000, tools=[REFUND], messages=messages
            )
            if reply.stop_reason != "tool_use":
                print(*(block.text for block in reply.content if block.type == "text"))
                return
            results = [await gated(block) for block in reply.content if block.type == "tool_use"]
            messages += [
                {"role": "assistant", "content": reply.content},
                {"role": "user", "content": results},
            ]


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
