"""The keys for automatic approval, grants and parallel groups, and fields that hold a duration."""

import json
from pathlib import Path

import pytest

from signoff.cases import grants
from signoff.playbook import forms, plans
from signoff.playbook.errors import InputError
from signoff.playbook.load import parse
from tests.groups import grant_playbook
from tests.unit.playbook.samples import operation
from tests.unit.playbook.test_commands import elsewhere, signoff  # noqa: F401

SOURCE = grant_playbook()
SMALL = {"when": "${request.duration <= 3600}", "at_most": 3, "per": "1d"}
AGENTS = {"reviewers": ["@agents"]}


def source_with(**changes):
    merged = {
        key: SOURCE.get(key, {}) | one if isinstance(one, dict) else one for key, one in changes.items()
    }
    return json.dumps(SOURCE | merged, indent=1)


def spec_with(**changes):
    return parse("access", source_with(**changes), "", Path()).spec


def save(**changes):
    Path("access").mkdir()
    Path("access/playbook.yml").write_text(source_with(**changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {
                "draft": {"risk": {"type": "text"}},
                "review": {"auto_approve": {"when": "${draft.risk == 'low'}"}},
            },
            "what a model wrote",
        ),
        (
            {"takes": ["evidence"], "review": {"auto_approve": {"when": "${supplied.ok}"}}},
            "what the caller supplied",
        ),
        ({"review": {"auto_approve": {"when": "${true}", "at_most": 3}}}, "go together"),
        ({"review": {"auto_approve": {"when": "request.duration < 60"}}}, "written as ${...}"),
        ({"review": {"stages": [AGENTS | {"all_of": [AGENTS]}]}}, "not both"),
        ({"review": {"stages": [{"all_of": [AGENTS], "quorum": 2}]}}, "its own quorum"),
        ({"review": {"stages": [{"all_of": [AGENTS | {"when": "${true}"}]}]}}, "must have no `when`"),
        ({"review": {"stages": [{"all_of": [AGENTS, AGENTS | {"when": "${request.new}"}]}]}}, "has no 'new'"),
        ({"undo": {"after": "500ms"}}, "not a duration"),
        ({"undo": {"after": 60}}, "not a duration"),
        ({"undo": {"run": {"http": "groups", "get": "/"}}}, "only reads"),
        ({"undo": {"run": {"http": "groups", "delete": "/${request.group}"}}}, "'request' is not known"),
        ({"action": {"look_up": None}}, "Give the action a look_up"),
        ({"action": {"look_up": {"http": "groups", "get": "/groups"}}}, "Give the action a look_up"),
        ({"form": {"duration": {"type": "duration", "max": "1h", "default": "2h"}}}, "at most 1h"),
        ({"form": {"duration": {"type": "duration", "max": 8}}}, "not a duration"),
    ],
)
def test_check_names_the_mistake(changes, message):
    save(**changes)
    first, last = signoff("playbook", "check", "access").stderr.splitlines()
    assert message in first and last == "1 mistake."


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [("90m", 5400), ("1h30m", 5400), (" 1 Hour, 30 mins", 5400), ("1.5h", 5400), (5400, 5400), ("", 3600)],
)
def test_a_duration_is_read_as_people_type_it(typed, seconds):
    assert forms.clean(spec_with().form, {"duration": typed})["duration"] == seconds


@pytest.mark.parametrize(
    "typed", ["30", "1 month", "1,5h", "-1h", "0s", "9h", "1h tomorrow", True, [1], "1h" * 99]
)
def test_a_duration_that_is_unclear_or_too_long_is_refused(typed):
    with pytest.raises(InputError, match=r"^duration: "):
        forms.clean(spec_with().form, {"duration": typed})


@pytest.mark.parametrize(
    ("after", "seconds"),
    [("2d", 172_800), ("${'15m'}", 900), ("${request.duration * 2}", 120), ("${1 - 1}", None)],
)
def test_a_grant_whose_end_is_unknown_cant_be_approved(after, seconds):
    spec = spec_with(undo={"after": after})
    planned = plans.plan(
        spec, spec.action, {"request": {"group": "prod", "duration": 60}, "requester": {"id": "U1"}}
    )
    assert (planned.undo.seconds or None, bool(planned.unknown)) == (seconds, seconds is None)


def test_grants_are_of_one_thing_if_the_look_up_cant_tell_them_apart():
    def subject(spec, id, **changes):
        return grants.subject_of(spec, operation({"user": "U1", "group": "prod", "why": "A"} | changes, id))

    spec = spec_with()
    assert subject(spec, "1") == subject(spec, "2", why="B") == subject(spec_with(prefix="OTHER"), "3")
    assert len({subject(spec, "1"), subject(spec, "1", user="U2"), subject(spec, "1", group="logs")}) == 3
    reworded = SOURCE["action"]["look_up"] | {"select": "${result.filter(one, action.group == one.id)}"}
    assert subject(spec, "1") == subject(spec_with(action={"look_up": reworded}), "2")
    by_amount = spec_with(
        form={"limit": {"type": "money"}},
        action={
            "with": SOURCE["action"]["with"] | {"limit": "${request.limit}"},
            "delivered_when": "${found[0].limit >= action.limit}",
        },
    )
    assert subject(by_amount, "1", limit=5000) == subject(by_amount, "2", limit=8000)
    by_id = spec_with(action={"look_up": {"http": "groups", "get": "/grants/${operation_id}"}})
    assert subject(by_id, "1") != subject(by_id, "2")


def test_a_backtest_and_a_try_show_what_policy_would_take():
    rules = {"Group": {"value": "${request.group}", "refer_if_in": ["logs"]}}
    save(review={"auto_approve": SMALL}, rules=rules)
    Path("past.csv").write_text(
        "group,duration,requester\nprod,30m,A@x.com\nprod,2h,b@x.com\nlogs,30m,a@x.com\n"
    )

    def taken(*options):
        return [
            item["automatic"]
            for item in json.loads(signoff("backtest", "access", "past.csv", "--json", *options).stdout)
        ]

    assert taken() == [True, False, False]
    assert taken("--when", "requester.email == 'b@x.com'") == [False, True, False]
    assert "by itself, before any budget: 1" in signoff("backtest", "access", "past.csv").stdout
    assert "has no 'hours'" in signoff("backtest", "access", "past.csv", "--when", "request.hours < 2").stderr
    for duration, automatic in (("30m", True), ("2h", False)):
        tried = signoff("playbook", "try", "access", f"duration={duration}").stdout
        assert ("by itself" in tried, "[Approve]" in tried) == (automatic, not automatic)
        assert f"After {duration}: Remove" in tried
