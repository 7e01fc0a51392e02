"""The github-deployment recipe, from a signed webhook to a review that GitHub shows."""

import json
from datetime import timedelta
from types import SimpleNamespace

import pytest
from jsonschema import Draft202012Validator
from typer.testing import CliRunner

from bot.cli.app import app
from tests.peers import github as peer
from tests.peers.github import REPOSITORY, SECRET, GitHub, Sent, problems
from tests.peers.support import install_recipe, vendor_document
from tests.stack.test_action import effects
from tests.world import buttons, until, words

pytestmark = pytest.mark.long

PEOPLE = "requester: requester@example.com\n      reviewer-one: reviewer1@example.com"


@pytest.fixture(scope="module")
def key():
    return peer.new_key()


@pytest.fixture(scope="module")
async def emulator(tmp_path_factory, key):
    async with peer.emulate(tmp_path_factory.mktemp("github"), key) as session:
        yield session


@pytest.fixture
async def github(world, emulator, key):
    playbook = install_recipe(world, "github-deployment", "deploy") / "playbook.yml"
    playbook.write_text(playbook.read_text().replace("your_github_login: you@example.com", PEOPLE))
    async with GitHub(emulator, f"{world.api_url}/hooks/deploy/github").serving() as github:
        world.env |= {
            "GITHUB_URL": github.url,
            "GITHUB_APP_ID": str(peer.APP_ID),
            "GITHUB_INSTALLATION_ID": str(peer.INSTALLATION),
            "GITHUB_PRIVATE_KEY": key,
            "GITHUB_WEBHOOK_SECRET": SECRET,
        }
        await world.start()
        yield github
    assert github.invalid == []


async def asked(world, github, run, **event):
    status, answer = await github.deliver(await github.event(run, **event))
    assert status == 201, answer
    case = world.case(answer["id"])
    await case.card()
    return case


async def settled(case, status, effect="verified"):
    """Waits for the case to close, and checks what its last operation did."""
    query = """
        select o.id, effect from operations o, cases c
        where c.id = case_id and number = %s and status = %s and closed_at is not null
    """
    [operation] = await until(lambda: case.world.rows(query, case.number, status), f"it to be {status}")
    assert operation["effect"] == effect
    return operation["id"]


def statuses(github):
    return [status for _, status in github.callbacks]


def test_a_copy_passes_its_own_checks(tmp_path):
    world = SimpleNamespace(folder=tmp_path, playbook_folders=[])
    folder = str(install_recipe(world, "github-deployment", "deploy"))

    checked, tested = (CliRunner().invoke(app, ["playbook", verb, folder]) for verb in ("check", "test"))

    assert (checked.exit_code, tested.exit_code) == (0, 0), checked.output + tested.output
    assert "Note:" not in checked.output


async def test_an_approval_releases_the_run_once_however_often_it_is_delivered(world, github):
    commit = await github.unmerged_commit("big.py", "print('a long patch')\n" * 10_000)
    run = await github.start_run(commit)
    event = await github.event(run)
    status, answer = await github.deliver(event)
    case = world.case(answer["id"])
    assert (status, await github.deliver(event)) == (201, (200, answer))
    assert commit in words(await case.card())
    assert run.reviews == []

    await case.approve()

    operation = await settled(case, "approved")
    assert await github.deliver(event) == (200, answer)
    comment = f"Approved in Signoff for {commit} ({operation})"
    assert github.callbacks == [
        ({"environment_name": "production", "state": "approved", "comment": comment}, 204)
    ]
    assert len(await world.rows("select from cases")) == 1
    path = f"{REPOSITORY}/actions/runs/{run.id}"
    assert [(sent.method, sent.path) for sent in github.requests] == [
        ("POST", f"/app/installations/{peer.INSTALLATION}/access_tokens"),
        ("GET", path),
        ("GET", f"{REPOSITORY}/compare/main...{commit}"),
        ("POST", f"{path}/deployment_protection_rule"),
        ("GET", f"{path}/approvals"),
    ]
    [change] = await world.rows("select result from evidence where name = 'change'")
    assert change["result"].items() >= {"ahead_by": 1, "behind_by": 0, "files": ["big.py"]}.items()


@pytest.mark.parametrize("status", ["denied", "expired", "cancelled"])
async def test_every_other_end_rejects_the_run(world, github, status):
    run = await github.start_run()
    case = await asked(world, github, run)

    if status == "denied":
        await case.click("UREVIEWER1", "Deny", values={"Internal reason": "Not for GitHub to read"})
    elif status == "expired":
        await case.skip(timedelta(hours=25))
    else:
        await world.click("UREQUESTER", await case.receipt(), "Withdraw")

    operation = await settled(case, status)
    comment = f"{status.capitalize()} in Signoff ({operation})"
    assert github.callbacks == [
        ({"environment_name": "production", "state": "rejected", "comment": comment}, 204)
    ]


async def test_each_environment_of_a_run_has_its_own_case_and_answer(world, github):
    run = await github.start_run(environments=["staging", "production"])
    staging = await asked(world, github, run, environment="staging")
    production = await asked(world, github, run)

    await staging.approve()
    await settled(staging, "approved")
    assert run.waiting == {"production"}
    github.faults = ["ignore the state"]
    await production.approve()

    # Neither staging's approval nor its own comment verifies it.
    await until(lambda: world.rows("select from operations where effect = 'pending'"), "it to be pending")
    assert run.states == [("staging", "approved"), ("production", "pending")]


@pytest.mark.parametrize(
    ("fault", "stale_reads", "answers"),
    [("lose the reply", 0, [204]), ("lose the reply", 2, [204, 422]), ("bad gateway", 0, [502, 204])],
)
async def test_a_lost_reply_or_request_ends_in_one_review(world, github, fault, stale_reads, answers):
    run = await github.start_run()
    case = await asked(world, github, run)
    github.faults, github.stale_reads = [fault], stale_reads

    await case.approve()

    await settled(case, "approved")
    assert (statuses(github), run.states) == (answers, [("production", "approved")])


async def test_a_run_that_no_longer_waits_is_a_refusal(world, github):
    run = await github.start_run()
    case = await asked(world, github, run)
    run.waiting.clear()

    await case.approve()

    await case.reaches(status="failed", health="failed")
    assert (statuses(github), await effects(world)) == ([422], ["attempted", "refused"])


async def test_a_mapped_sender_cannot_decide(world, github):
    run = await github.start_run()
    case = await asked(world, github, run, sender="Reviewer-One")

    await case.forge("UREVIEWER1")
    assert (await case.outcomes(1), run.reviews) == ([("UREVIEWER1", "own_request")], [])
    await case.approve("UREVIEWER2")

    await settled(case, "approved")
    assert (await case.read())["requester"] == "UREVIEWER1"


async def test_the_card_for_a_bot_says_that_nobody_is_barred(world, github):
    run = await github.start_run()
    case = await asked(world, github, run, sender="release[bot]")

    card = await case.card(showing="couldn't tell who asked")
    assert "release[bot]" in words(card) and "Request info" not in buttons(card)
    await case.approve()

    await settled(case, "approved")
    assert run.states == [("production", "approved")]


async def test_a_commit_that_the_run_does_not_deploy_cannot_be_approved(world, github):
    harmless = await github.head_of_main()
    run = await github.start_run(await github.unmerged_commit("other.py", "pass"))
    form = {"owner": "acme", "repository": "shop", "environment": "production", "commit": harmless}
    typed = await world.in_review("deploy", run=str(run.id), **form)
    unreadable = await world.in_review("deploy", run="1", **form)
    changed = await asked(world, github, await github.start_run())
    assert "Approve" in buttons(await changed.card())

    assert (await changed.add_facts(input={"run": str(run.id)}))[0] == 202

    for case, round in ((typed, 1), (unreadable, 1), (changed, 2)):
        assert "Approve" not in buttons(await case.card(round))
        await case.forge("UREVIEWER1", round=round)
        assert (await case.outcomes(1))[0][1] != "accepted"
    assert github.callbacks == []


async def test_a_revoked_token_is_replaced_and_no_token_is_stored(world, github):
    case = await asked(world, github, await github.start_run())
    first = github.tokens.pop()

    await case.approve()

    await settled(case, "approved")
    [second] = github.tokens
    stored = str(
        await world.rows("select e::text from events e union all select o::text from operations o")
    ) + str(await world.rows("select * from evidence"))
    assert first != second and first not in stored and second not in stored


async def test_emulate_gives_no_token_for_another_key(world, github, monkeypatch):
    monkeypatch.setenv("GITHUB_PRIVATE_KEY", peer.new_key())

    case = await asked(world, github, await github.start_run())

    assert "Approve" not in buttons(await case.card())
    assert {sent.path.split("/")[-1] for sent in github.requests} == {"access_tokens"}


@pytest.mark.parametrize(("secret", "status"), [(SECRET, 200), ("another-secret", 401)])
async def test_what_emulate_signs_is_checked_and_other_events_file_nothing(world, github, secret, status):
    config = {"url": f"{github.url}/relay", "secret": secret, "content_type": "json"}
    hook = await github.as_owner("POST", f"{REPOSITORY}/hooks", {"events": ["*"], "config": config})
    await github.as_owner("POST", f"{REPOSITORY}/hooks/{hook['id']}/pings")
    await github.as_owner("POST", f"{REPOSITORY}/check-suites", {"head_sha": await github.head_of_main()})
    await until(lambda: len(github.relayed) == 2, lambda: f"two deliveries: {github.relayed}")
    await github.as_owner("DELETE", f"{REPOSITORY}/hooks/{hook['id']}")

    seen = [(name, event.get("action"), answered) for name, event, answered, _ in github.relayed]
    assert seen == [("ping", None, status), ("check_suite", "requested", status)]
    assert await world.rows("select from cases") == []


async def test_the_event_of_these_tests_is_as_github_describes_it(emulator):
    components = vendor_document("github-webhook.json")["components"]
    schema = {"$ref": "#/components/schemas/webhook-deployment-protection-rule-requested"}
    validator = Draft202012Validator(schema | {"components": components})
    async with GitHub(emulator, None).serving() as github:
        event = await github.event(await github.start_run())

    assert [(error.json_path, error.message[:200]) for error in validator.iter_errors(event)] == []
    del event["deployment"]["sha"]
    assert not validator.is_valid(event)


def test_the_document_can_refuse_a_request():
    run = f"{REPOSITORY}/actions/runs/1"

    def review(**body):
        return Sent("POST", f"{run}/deployment_protection_rule", body=json.dumps(body).encode())

    assert problems(review(environment_name="production", state="approved")) == []
    assert problems(review(environment="production", state="approved"))
    assert problems(review(environment_name="production", state="approve"))
    assert problems(Sent("GET", f"{run}/reviews"))
    assert problems(Sent("GET", f"{REPOSITORY}/actions/runs/latest"))
    assert problems(Sent("GET", f"/app/installations/{peer.INSTALLATION}/access_tokens"))
    # Which is why the tests compare whole bodies too.
    assert problems(review(environment_name="production", state="approve", comment="Go")) == []
