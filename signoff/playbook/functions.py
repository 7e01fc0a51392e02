"""Finds a playbook's Python functions."""

import hashlib
import importlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType


@cache
def find_function(folder: Path, dotted_name: str) -> Callable[..., object]:
    """Raises whatever importing the module raises, or AttributeError."""
    # Each folder is its own package, so that two playbooks can both have a tools.py.
    package = ModuleType(f"signoff_playbook_{hashlib.sha256(bytes(folder)).hexdigest()[:16]}")
    package.__path__ = [str(folder)]
    sys.modules.setdefault(package.__name__, package)
    module_name, _, name = dotted_name.rpartition(".")
    module = importlib.import_module(f"{package.__name__}.{module_name}")
    function: Callable[..., object] | None = getattr(module, name, None)
    if not callable(function):
        raise AttributeError(f"{module_name}.py has no function '{name}'.", name=name, obj=module)
    return function
