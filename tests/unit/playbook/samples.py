"""Playbooks for tests to start from."""

from pathlib import Path
from uuid import UUID

import pytest

from signoff.cases.operations import Operation
from signoff.playbook.load import load_folder, parse
from signoff.playbook.plans import PlannedAction

ROOT = Path(__file__).parents[3]
LOAN = load_folder(ROOT / "playbooks/loan")
SUPPORT = load_folder(ROOT / "playbooks/support")
REFUND = load_folder(Path(__file__).with_name("refund"))


def changed(playbook, *replacements, folder=None):
    """The playbook with each (old, new) pair of its YAML replaced."""
    source = playbook.source
    for old, new in replacements:
        assert old in source
        source = source.replace(old, new, 1)
    return parse(playbook.name, source, playbook.prompt, folder or playbook.folder)


def operation(arguments, id="op-1", by_caller=False, **state):
    action = PlannedAction(label="Do it", arguments=arguments, shown={}, unknown=[], by_caller=by_caller)
    return Operation(id=id, case_id=UUID(int=1), review_id=None, kind="action", action=action, **state)


def outside_data(name):
    path = ROOT.parent / "shared/data" / name
    if not path.exists():
        pytest.skip(f"The outside test data '{name}' is absent.")
    return path
