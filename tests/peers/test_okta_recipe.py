"""The okta-group recipe, from request to membership and its end, against emulate."""

import re
from dataclasses import replace
from datetime import timedelta
from urllib.parse import unquote

import aiohttp
import pytest
from openapi_core import OpenAPI
from openapi_core.exceptions import OpenAPIError
from openapi_core.testing import MockRequest
from ruamel.yaml import YAML
from typer.testing import CliRunner

from bot.cli.app import app
from tests.peers import pagerduty
from tests.peers.proxy import proxy_to
from tests.peers.support import install_recipe, node_server, vendor_document
from tests.stack.test_action import effects
from tests.stack.test_grants import reaches
from tests.world import ROOT, buttons, until

pytestmark = pytest.mark.long

TOKEN = "an-okta-api-token"
ANALYTICS, PRODUCTION = "00gReplaceAnalytics", "00gReplaceProduction"
SEED = {
    "groups": [{"okta_id": ANALYTICS, "name": "analytics"}, {"okta_id": PRODUCTION, "name": "production"}],
    "users": [
        {"okta_id": "00uMember", "login": "member+okta@example.com"},
        {"okta_id": "00uOther", "login": "other@example.com"},
        {"okta_id": "00uLeft", "login": "left@example.com", "status": "DEPROVISIONED"},
    ],
}
PEOPLE = {
    "UMEMBER": "member+okta@example.com",
    "UOTHER": "other@example.com",
    "ULEFT": "left@example.com",
    "UUNKNOWN": "unknown@example.com",
}


class Okta:
    """The tests' own calls go straight to the emulator, so that `wire` has only Signoff's."""

    def __init__(self, session, wire, folder, on_call):
        self.session, self.wire, self.folder, self.pagerduty = session, wire, folder, on_call

    async def call(self, method, path):
        async with self.session.request(method, f"/api/v1{path}") as response:
            return await response.json(content_type=None)

    async def members(self, group=PRODUCTION):
        return sorted(user["id"] for user in await self.call("GET", f"/groups/{group}/users"))

    def follow_readme(self, section):
        """Puts the README's entries into a section of the playbook."""
        yaml, path = YAML(), self.folder / "playbook.yml"
        readme = (self.folder / "README.md").read_text()
        [block] = re.findall(rf"```yaml\n({section}:\n.*?)```", readme, re.DOTALL)
        playbook = yaml.load(path)
        playbook[section].update(yaml.load(block)[section])
        yaml.dump(playbook, path)

    def search_finds(self, *users):
        """The emulator finds nothing for a search expression."""
        found = [{"id": user, "status": status} for user, status in users]
        self.wire.rewrite = lambda exchange: found if "search" in exchange.url.query else exchange.answer


async def set_up_okta(world):
    enter = world.stack.enter_async_context
    url = await enter(node_server("okta.js", world.folder, **SEED))
    session = aiohttp.ClientSession(url, headers={"Authorization": f"SSWS {TOKEN}"}, raise_for_status=True)
    folder, on_call = install_recipe(world, "okta-group", "okta"), await enter(pagerduty.pagerduty())
    okta = Okta(await enter(session), await enter(proxy_to(url)), folder, on_call)
    world.env |= {"OKTA_URL": okta.wire.url, "PAGERDUTY_URL": on_call.url, "PAGERDUTY_TOKEN": pagerduty.TOKEN}
    for user, email in PEOPLE.items():
        await world.slack.user(id=user, name=user.title(), email=email)
    return okta


@pytest.fixture
async def okta(world):
    world.env["OKTA_TOKEN"] = TOKEN
    return await set_up_okta(world)


async def asks(world, user="UMEMBER", group="production"):
    return await world.in_review("okta", user, group=group, reason="On call")


async def granted(case):
    await case.approve()
    assert (await case.reaches(status="approved"))["action"]["effect"] == "verified"


async def runs_out(case):
    await case.skip(timedelta(minutes=61))
    await reaches(case, "ended", "verified")


async def cannot_be_approved(case):
    shown = buttons(await case.card())
    return "Deny" in shown and "Approve" not in shown


@pytest.mark.parametrize("command", ["check", "test"])
def test_the_recipe_passes_check_and_its_examples(command):
    result = CliRunner().invoke(app, ["playbook", command, str(ROOT / "recipes/okta-group")])
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize(("name", "group"), [("analytics", ANALYTICS), ("production", PRODUCTION)])
async def test_the_requester_is_added_to_the_chosen_group_for_an_hour(world, okta, name, group):
    await world.start()
    case = await asks(world, group=name)
    assert await okta.members(group) == []

    await granted(case)
    assert await okta.members(group) == ["00uMember"]
    await runs_out(case)

    look_up = ("GET", "/api/v1/users/00uMember/groups", b"")
    assert [(one.method, one.url.raw_path, one.body) for one in okta.wire.seen] == [
        ("GET", "/api/v1/users/member%2Bokta%40example.com", b""),
        look_up,
        look_up,
        ("PUT", f"/api/v1/groups/{group}/users/00uMember", b""),
        look_up,
        ("DELETE", f"/api/v1/groups/{group}/users/00uMember", b""),
        look_up,
    ]
    assert {one.headers["Authorization"] for one in okta.wire.seen} == {f"SSWS {TOKEN}"}
    assert await okta.members(group) == []


async def test_two_people_who_ask_for_one_group_in_slack_are_both_added(world, okta):
    await world.start()
    for user in ("UMEMBER", "UOTHER"):
        await world.slack.command(user, "CGENERAL", "/signoff new okta")
        await until(lambda user=user: world.slack.view(user), "the form")
        assert await world.fill(user, {"Group": "production", "Reason": "On call"}) == {}

    for number in ("OKTA-1", "OKTA-2"):
        await granted(world.case(number))

    assert await okta.members() == ["00uMember", "00uOther"]


async def test_an_unknown_or_deprovisioned_user_cannot_be_added(world, okta):
    await world.start()

    for user in ("UUNKNOWN", "ULEFT"):
        assert await cannot_be_approved(await asks(world, user))

    assert [one.status for one in okta.wire.seen] == [404, 200, 200]


async def test_someone_who_is_deprovisioned_during_the_review_is_not_added(world, okta):
    await world.start()
    case = await asks(world)
    await okta.call("POST", "/users/00uMember/lifecycle/deactivate")
    await case.skip(timedelta(minutes=20))

    await case.approve()

    await case.reaches(round=2, policy_result="decline")
    assert okta.wire.writes == []


@pytest.mark.parametrize(("lost", "sends"), [("reply", 1), ("request", 2)])
async def test_it_is_sent_again_only_if_the_membership_is_missing(world, okta, lost, sends):
    await okta.call("PUT", f"/groups/{ANALYTICS}/users/00uMember")
    okta.wire.lose = [lost]
    await world.start()

    await granted(await asks(world))

    assert (len(okta.wire.writes), okta.wire.lose) == (sends, [])
    assert await okta.members() == ["00uMember"]


async def test_a_wrong_group_id_is_refused(world, okta):
    await okta.call("DELETE", f"/groups/{PRODUCTION}")
    await world.start()
    case = await asks(world)

    await case.approve()

    await case.reaches(status="failed")
    assert await effects(world) == ["attempted", "refused"]


async def test_the_readmes_search_takes_only_a_single_live_account(world, okta):
    okta.follow_readme("evidence")
    await world.start()

    # In the last, the search lags behind a deprovisioning.
    for users in ([], ["00uMember", "00uOther"], ["00uLeft"]):
        okta.search_finds(*[(user, "ACTIVE") for user in users])
        assert await cannot_be_approved(await asks(world))
    okta.search_finds(("00uLeft", "DEPROVISIONED"), ("00uMember", "ACTIVE"))
    await granted(await asks(world))

    assert okta.wire.seen[0].url.query == {"search": 'profile.email eq "member+okta@example.com"'}
    assert await okta.members() == ["00uMember"]


def check_request(api, exchange):
    request = MockRequest(
        "https://subdomain.okta.com",
        exchange.method,
        unquote(exchange.url.raw_path),
        args=dict(exchange.url.query),
        headers=dict(exchange.headers),
    )
    found = api.unmarshal_request(request)
    found.raise_for_errors()
    # openapi-core passes what the document doesn't name.
    assert set(exchange.url.query) <= set(found.parameters.query)
    assert exchange.body == b""


async def test_every_request_passes_oktas_document(world, okta):
    api = OpenAPI.from_dict(vendor_document("okta.json"))
    await world.start()
    await granted(case := await asks(world))
    await runs_out(case)
    okta.follow_readme("evidence")
    okta.search_finds(("00uOther", "ACTIVE"))
    await world.restart()
    await granted(await asks(world, "UOTHER"))

    put, delete, _ = okta.wire.writes
    [search] = [one for one in okta.wire.seen if "search" in one.url.query]
    assert delete.method == "DELETE"
    for exchange in okta.wire.seen:
        check_request(api, exchange)

    for wrong in (
        replace(put, method="POST"),
        replace(delete, body=b"{}"),
        replace(put, url=put.url.with_path(put.url.path.replace("users", "members"))),
        replace(search, url=search.url.update_query(limit="all")),
        replace(search, url=search.url.with_query(find="someone")),
    ):
        with pytest.raises((OpenAPIError, AssertionError)):
            check_request(api, wrong)
