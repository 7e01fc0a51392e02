"""The model's server. It recommends approval, for some accounts after a call of a tool."""

import re
from collections import deque

from demo.slacksim.faults import Faults
from tests.claudesim import ClaudeSim, drop, error, hang, tool_use
from tests.drill.markers import marked


class Model(ClaudeSim):
    def __init__(self):
        super().__init__()
        self.faults = Faults()
        self.requests = deque(maxlen=1)
        self.respond = self._respond

    def _respond(self, body):
        if fault := self.faults.take("messages", ""):
            if fault.mode == "error":
                return error(int(fault.error), retry_after=1, message=marked("error"))
            return hang(fault.seconds) if fault.mode == "delay" else drop()
        opening = str(body["messages"][0]["content"])
        if len(body["messages"]) == 1 and re.search(r"account-\d*[05]\b", opening):
            return tool_use(("other_account", {"id": marked("tool")}))
        reason = {"text": marked("model"), "evidence": re.findall(r"books-\d+", opening)[:1]}
        return tool_use(("recommend", {"verdict": "approve", "reasons": [reason]}))
