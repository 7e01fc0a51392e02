"""How a long-running process runs its event loop."""

import gc
from collections.abc import Coroutine
from typing import Any

import uvloop


def run_service(main: Coroutine[Any, Any, None]) -> None:
    # The imported modules live for ever, and most of a case's objects die before a collection is due.
    gc.freeze()
    # A workflow that leaves the cache is old garbage, so full collections must not be rare as well.
    gc.set_threshold(20_000, 1, 1)
    uvloop.run(main)
