"""Calls a playbook's Python function."""

import asyncio
import copy
import inspect
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

from activities.calls.errors import CallError, NotSent
from activities.playbook.functions import find_function
from activities.playbook.values import Json


async def call_function(folder: Path, name: str, arguments: Mapping[str, Json]) -> object:
    try:
        function = find_function(folder, name)
    except Exception as error:
        raise NotSent(f"{name} can't be loaded: {error}") from None
    keywords = copy.deepcopy(dict(arguments))  # the function may change what it is given

    def start() -> object:
        with _as_call_error(name):
            return function(**keywords)

    result = start() if inspect.iscoroutinefunction(function) else await _in_daemon_thread(start, name)
    with _as_call_error(name):
        return await result if inspect.isawaitable(result) else result


async def _in_daemon_thread(work: Callable[[], object], name: str) -> object:
    # A hung function would hold on to an executor's thread, and the process would wait for it at exit.
    future: Future[object] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except CallError as error:
            future.set_exception(error)

    threading.Thread(target=run, name=name, daemon=True).start()
    return await asyncio.wrap_future(future)


@contextmanager
def _as_call_error(name: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        permanent = isinstance(error, LookupError | ValueError | TypeError)
        # These two exact types are how a tool says something to the reviewer.
        is_message = type(error) in (LookupError, ValueError) and str(error)
        message = str(error) if is_message else f"{name} raised {type(error).__name__}: {error}"
        raise CallError(message.removesuffix(": "), permanent) from None
