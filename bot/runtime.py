"""Sets up a long-running process: its event loop, and its JSON logs."""

import gc
import logging
import sys
import traceback
from collections.abc import Coroutine
from typing import Any

import structlog
import uvloop
from structlog.typing import EventDict, Processor


def run_service(main: Coroutine[Any, Any, None]) -> None:
    # The imported modules live for ever, and most of a case's objects die before a collection is due.
    gc.freeze()
    # A workflow that leaves the cache is old garbage, so full collections must not be rare as well.
    gc.set_threshold(20_000, 1, 1)
    uvloop.run(main)


def configure_logs() -> None:
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        _without_exception_text,
    ]
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=shared, processor=structlog.processors.JSONRenderer()
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("bot", "activities", "signoff"):
        logging.getLogger(package).setLevel(logging.INFO)
    # The steps log their own failures, and a back-off is none.
    logging.getLogger("temporalio.activity").setLevel(logging.ERROR)
    # Bolt warns at each start about the token that we pass it on purpose.
    logging.getLogger("slack_bolt.AsyncApp").setLevel(logging.ERROR)


def _without_exception_text(_logger: object, _method: str, event: EventDict) -> EventDict:
    """An exception is logged by its type and place, because its text could quote a request."""
    if info := event.pop("exc_info", None):
        error = info[1] if isinstance(info, tuple) else sys.exc_info()[1]
        if error is not None:
            event["error"] = type(error).__name__
            frames = traceback.extract_tb(error.__traceback__)
            event["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    return event
