"""The drill, at a size that fits in CI."""

import json
import subprocess
import sys

import pytest

from tests.world import ROOT


@pytest.mark.timeout(420)
def test_a_short_drill_finds_no_violation():
    command = [sys.executable, "-m", "tests.drill", "--seed=1", "--cases=30", "--seconds=180", "--json"]

    finished = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=400)

    assert finished.stdout, finished.stderr
    report = json.loads(finished.stdout)
    assert (report["violations"], finished.returncode) == ([], 0), finished.stderr
    assert report["cases"] == 30 and report["faults"] >= 14
    assert {"kill worker", "kill bot", "crash postgres", "kill temporal"} <= report["faults_by_kind"].keys()
    assert report["operations"]["verified"] >= 10
