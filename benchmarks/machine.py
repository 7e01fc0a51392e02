"""The hardware, and what a process takes of it."""

import os
import platform
from contextlib import suppress
from importlib.metadata import version

import psutil

from benchmarks.figures import Json


def hardware() -> Json:
    return {
        "system": platform.platform(),
        "architecture": platform.machine(),
        "cores": os.cpu_count(),
        "memory_gb": psutil.virtual_memory().total / 2**30,
        "load_before": os.getloadavg()[0],
        "python": platform.python_version(),
        "temporalio": version("temporalio"),
    }


def own_cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system


def cpu_seconds(process: psutil.Process) -> float:
    """With its children, also those that have ended: Postgres has one for each connection."""
    times = process.cpu_times()
    total = own_cpu_seconds(process) + times.children_user + times.children_system
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += own_cpu_seconds(child)
    return total
