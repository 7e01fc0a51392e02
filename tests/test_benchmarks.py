"""The benchmark runs and names its figures. Their values are not this test's business."""

import json
from dataclasses import replace

import pytest

from benchmarks import report
from benchmarks.run import run
from benchmarks.sizes import QUICK

COUNTS = ("warm_up", "signoff_cases", "baseline_cases", "floor_cases", "cost_samples")
TINY = replace(QUICK, **dict.fromkeys(COUNTS, 1), latency_samples=1)


@pytest.mark.long
async def test_the_comparison_gives_its_figures_and_a_table(capsys):
    results = json.loads(json.dumps(await run(["speed"], TINY)))

    assert results["errors"] == {}
    ratios = {"throughput_ratio", "request_to_card_ratio", "click_to_card_ratio", "input_token_share"}
    assert set(results["targets"]) == {*ratios, "history_events", "model_calls", "slack_calls"}
    assert {*results["targets"], "click_to_card_p99_ms", "hardware"} <= set(results)
    speed = results["details"]["speed"]
    assert speed["baseline"]["one_loan"]["activities"] == 46
    for figures in (speed["signoff"]["throughput"], speed["baseline"]["throughput"], speed["floor"]):
        assert {"service", "temporal", "postgres", "simulators_and_driver"} <= set(
            figures["cpu_seconds_per_case"]
        )

    report.show(results)
    assert "History events for one loan" in capsys.readouterr().out
