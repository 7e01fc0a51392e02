"""Real dumps, restored after the cases have moved on."""

from bot.connect import connect
from bot.operations.admin.reconciling import Options, Reconciliation
from bot.settings import read_settings
from tests.stack.operating_support import postgres_tool, signoff
from tests.world import until


async def back_up(world):
    await world.quiet()
    await postgres_tool("pg_dump", world.database_url, "--format=custom", f"--file={world.folder}/dump")


async def restore(world):
    await world.stop()
    await world.rows("drop schema public cascade; create schema public")
    await postgres_tool("pg_restore", world.database_url, "--single-transaction", f"{world.folder}/dump")


async def reconcile(trust_temporal=False, give_up=False):
    told = {}
    async with connect(read_settings()) as connected:
        options = Options(3, trust_temporal, give_up)
        work = Reconciliation(connected, "cli:test", options, lambda case, how, _: told.update({case: how}))
        return await work.run(), told


async def test_an_action_that_ran_after_the_backup_does_not_run_twice(world):
    # Only Signoff stands between an approval and a second refund.
    del world.playbook["action"]["run"]["idempotency_header"]
    del world.playbook["action"]["with"]["expected_revision"]
    await world.start()
    same, later, edited, denied, waiting = [await world.in_review() for _ in range(5)]
    await back_up(world)
    await later.add_facts(note="One more thing")
    await edited.add_facts(input={"amount": 70})
    await waiting.add_facts(note="Lost with the restore")
    await same.approve()
    await later.approve(round=2)
    await edited.approve(round=2)
    await denied.click("UREVIEWER1", "Deny", values={"reason": "No"})
    for case, status in ((same, "approved"), (later, "approved"), (edited, "approved"), (denied, "denied")):
        await case.reaches(status=status)
        await (await case.workflow()).result()
    lost = await (await world.in_review()).workflow()
    await restore(world)

    code, output, errors = await signoff("reconcile")
    assert code == 0, errors
    for line in (
        f"{same.number}  adopted",
        f"{later.number}  adopted",
        f"{edited.number}  uncertain",
        f"{denied.number}  reviewed again",
        f"{lost.id.removeprefix('case-')}  lost",
    ):
        assert line in output
    assert (await lost.describe()).status.name == "TERMINATED"

    await world.start()
    for case, round in ((same, 1), (later, 2)):
        found = await case.reaches(status="approved", health="healthy")
        assert found["action"]["operation_id"].endswith(f"-{round}")
        assert (await signoff("audit", case.number))[0] == 0
    await edited.reaches(health="uncertain")
    assert (await signoff("resolve", edited.number, "--happened", "--yes", "--reason", "Seen"))[0] == 0
    await edited.reaches(status="approved")
    await denied.reaches(status="awaiting_review", round=2)
    await waiting.add_facts(note="Said again")
    await waiting.reaches(status="awaiting_review", round=2)
    await world.quiet()
    assert world.shop.posts == len(world.shop.refunds) == 3


async def test_a_restore_holds_actions_even_if_nobody_remembers_to(world):
    await world.start()
    case = await world.in_review()
    await back_up(world)
    await restore(world)
    await world.start()
    await case.approve()
    await until(lambda: world.rows("select from cases where held"), "the hold")
    await world.told("UADMIN", "signoff reconcile")
    assert world.shop.posts == 0
    assert await reconcile() == (True, {})
    await case.reaches(status="approved")
    assert world.shop.posts == 1


async def test_what_cannot_be_looked_up_is_left_to_an_admin(world):
    del world.playbook["action"]["look_up"], world.playbook["action"]["delivered_when"]
    await world.start()
    ran, waiting = await world.in_review(), await world.in_review()
    await back_up(world)
    await ran.approve()
    await ran.reaches(status="approved")
    await restore(world)
    assert await reconcile(trust_temporal=True) == (True, {ran.number: "uncertain"})
    assert (await reconcile())[1][waiting.number] == "uncertain"
    await world.start()
    await ran.reaches(health="uncertain")
    assert world.shop.posts == 1


async def test_an_unreadable_destination_keeps_the_hold(world, monkeypatch):
    await world.start()
    case = await world.in_review()
    await world.stop()
    monkeypatch.delenv("SHOP_URL")
    assert await reconcile() == (False, {case.number: "unreadable"})
    assert await world.rows("select restored()") == [{"restored": True}]
    assert await reconcile(give_up=True) == (True, {case.number: "uncertain"})
