"""How a long-running process runs its event loop."""

import gc
from collections.abc import Coroutine
from typing import Any

import uvloop


def run_service(main: Coroutine[Any, Any, None]) -> None:
    # The imported modules live for ever, and most of a case's objects die before a collection is due.
    gc.freeze()
    gc.set_threshold(20_000)
    uvloop.run(main)
