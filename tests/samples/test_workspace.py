from pathlib import Path

import pytest
from slack_sdk.web.async_client import AsyncWebClient

from demo.errors import DemoError
from demo.playbooks import find_playbooks
from demo.slacksim import Simulator
from demo.workspace import prepare

REPO = Path(__file__).parents[2]
REVIEW = """
review:
  channel: "#refund-desk"
  stages:
    - reviewers: [ana@example.com, admin@example.com, "@clerks", "${order.owner}"]
    - {reviewers: ["@finance"], quorum: 2}
  override: ["@chiefs"]
"""


async def test_what_a_playbook_names_is_created_once(tmp_path):
    (tmp_path / "playbook.yml").write_text(REVIEW)
    sim = Simulator(REPO / "manifest.yml", rate_limits=False)
    await sim.start()
    try:
        await prepare(sim, [tmp_path])
        await sim.control.group(handle="clerks", users=["UBYSTANDER"])
        await prepare(sim, [tmp_path])
        slack = AsyncWebClient(token=sim.bot_token, base_url=sim.api_url)
        channel = (await slack.conversations_info(channel="CREFUNDDESK"))["channel"]
        groups = (await slack.usergroups_list(include_users=True))["usergroups"]
        assert (channel["name"], channel["is_private"]) == ("refund-desk", True)
        assert {group["handle"]: group["users"] for group in groups}.items() >= {
            "clerks": ["UBYSTANDER"],
            "finance": ["USENIOR", "UADMIN"],
            "chiefs": ["USENIOR"],
        }.items()
        assert (await slack.users_lookupByEmail(email="ana@example.com"))["user"]["real_name"] == "Ana"
        assert (await slack.users_lookupByEmail(email="admin@example.com"))["user"]["id"] == "UADMIN"
    finally:
        await sim.stop()


def test_a_later_playbook_replaces_its_namesake(tmp_path):
    mine = tmp_path.resolve() / "loan"
    mine.mkdir()
    with pytest.raises(DemoError, match=r"no playbook\.yml"):
        find_playbooks([mine])
    (mine / "playbook.yml").touch()
    assert [path for path in find_playbooks([REPO / "playbooks", mine]) if path.name == "loan"] == [mine]
