"""Playbooks for tests to start from."""

from pathlib import Path

import pytest

from activities.playbook.load import load_folder, parse

ROOT = Path(__file__).parents[2]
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


def outside_data(name):
    path = ROOT.parent / "shared/data" / name
    if not path.exists():
        pytest.skip(f"The outside test data '{name}' is absent.")
    return path
