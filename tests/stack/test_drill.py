"""The drill, at a size that fits in CI."""

import json
import subprocess
import sys

import pytest

from tests.world import ROOT


def drill(*options):
    command = [sys.executable, "-m", "tests.drill", "--seed=1", "--seconds=180", "--json", *options]
    finished = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=400)
    assert finished.stdout, finished.stderr
    return json.loads(finished.stdout), finished


@pytest.mark.timeout(420)
@pytest.mark.long
def test_a_short_drill_finds_no_violation():
    report, finished = drill("--cases=45")

    assert (report["violations"], finished.returncode) == ([], 0), finished.stderr
    assert report["cases"] == 45 and report["faults"] >= 14
    assert {"kill worker", "kill bot", "crash postgres", "kill temporal"} <= report["faults_by_kind"].keys()
    assert report["operations"]["verified"] >= 10
    assert {"202", "403", "409", "422", "503"} <= report["replies"].keys()
    assert {"pending", "refused", "unknown", "unsent"} <= report["effects_logged"].keys()
    assert report["admin_changes"].keys() == {"pause", "policy", "deploy"}
    assert report["filed_again"] and report["reassigned"]
    assert report["by_policy"] and report["small_for_people"] and report["parallel_sent"]
    assert {"removed", "more time", "had it before", "admins told"} <= report["grants"].keys()


@pytest.mark.timeout(420)
@pytest.mark.long
def test_the_drill_catches_an_empty_look_up_that_verifies_a_refused_action(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # A drill that finds something keeps its folder.

    report, finished = drill("--cases=1", "--faults=0", "--sabotage=empty-look-up")

    assert finished.returncode == 1
    assert report["replies"] == {"422": 1}
    found = "\n".join(report["violations"])
    assert "was called verified, and had taken no effect" in found
    assert "says that it was done, and it wasn't" in found


@pytest.mark.timeout(420)
@pytest.mark.long
def test_the_drill_catches_a_grant_that_is_never_undone(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))

    report, finished = drill("--cases=1", "--faults=0", "--playbook=access", "--sabotage=undo")

    assert finished.returncode == 1
    assert report["violations"] == ["promise 9: ACCESS-1: its access was never taken away"]
