"""Access that ends by itself."""

import hashlib
from datetime import timedelta

import pytest

from bot.loops import watcher
from bot.loops.retention import erase_old_content
from bot.services.commands import new_command, submit
from bot.services.errors import NoSuchCase
from tests.groups import Groups, grant_playbook
from tests.shop import refund_playbook
from tests.stack.admin_support import change, form, said
from tests.stack.test_action import confirm
from tests.stack.test_home import home
from tests.stack.test_restore import back_up, reconcile, restore
from tests.world import Case, buttons, until, words

pytestmark = pytest.mark.long
MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)
HAS_IT = {("UREQUESTER", "prod")}


@pytest.fixture
async def groups(world):
    groups = await world.stack.enter_async_context(Groups())
    world.playbook, world.env["GROUPS_URL"] = grant_playbook(), groups.url
    return groups


async def asked(world, requester="UREQUESTER", **input):
    body = {"playbook": "refund", "requester": requester, "input": input}
    status, case = await world.api(
        "POST", "/v1/cases", body | {"key": str(len(await world.rows("select from cases")))}
    )
    assert status == 201, case
    return Case(world, case["id"], input)


async def granted(world, **input):
    case = await asked(world, **input)
    await case.approve()
    await case.reaches(status="approved")
    return case


async def reaches(case, state, undo=None):
    async def reached():
        grant = (await case.read())["grant"]
        return grant and (grant["state"], grant["undo"]) == (state, undo)

    await until(reached, f"the grant to be {state}, with its undo {undo}")


async def ended(case, groups):
    await reaches(case, "ended", "verified")
    assert groups.members == set()
    assert (await case.reaches(health="healthy"))["closed_at"]


async def test_it_is_shown_warned_of_and_undone_on_time_whatever_else_happens(world, groups):
    world.env["SIGNOFF_RETENTION_DAYS"] = "1"
    await world.start()
    case = await asked(world, duration="2 hours")
    assert "After 2h: Remove UREQUESTER from prod" in words(await case.card())
    await case.skip(5 * HOUR)
    await case.approve()
    await world.told("UREQUESTER", "was approved", "live for <@UREQUESTER> until")
    await case.reaches(status="approved", health="healthy", closed_at=None)
    assert "live for <@UREQUESTER> until" in await said(world, "UADMIN", "list live")
    for person in ("UREQUESTER", "UREVIEWER1", "UADMIN"):
        assert f"{case.number} · Timed access · prod" in words(await home(world, person))
    assert "Live access" not in words(await home(world, "UBYSTANDER"))

    await change(world, "pause refund")
    await world.rows("update cases set created_at = created_at - interval '9 days', counted = true")
    await erase_old_content(world.signoff)
    await world.restart()
    await case.skip(100 * MINUTE)
    await world.told("UREQUESTER", f"access from {case.number} ends")
    await world.slack.user(id="UREQUESTER", deleted=True)
    assert groups.members == HAS_IT
    await case.skip(21 * MINUTE)

    await reaches(case, "ended", "verified")
    assert (groups.members, groups.writes) == (set(), ["PUT", "DELETE"])
    await case.card(showing="It has ended")
    assert "verified that the access is gone" in await said(world, "UADMIN", f"audit {case.number}")
    assert "No case matches" in await said(world, "UADMIN", "list live")


@pytest.mark.parametrize("who", ["holder", "approver", "admin", "program"])
async def test_it_can_be_ended_early(world, groups, who):
    await world.start()
    case = await granted(world)
    card = await case.card(showing="live for")
    if who == "holder":
        await world.click("UREQUESTER", await world.told("UREQUESTER", "was approved"), "End now")
    elif who == "approver":
        await world.click("UREVIEWER1", card, "End now")
    elif who == "admin":
        await change(world, f"end {case.number}")
    else:
        assert (await world.api("POST", f"/v1/cases/{case.number}/cancel", {}))[1]["outcome"] == "too_late"
        await world.api("POST", f"/v1/cases/{case.number}/end", {})
    await ended(case, groups)
    await world.told("UREQUESTER", f"access from {case.number} has ended", "ended it early")


async def test_nobody_else_can_end_it(world, groups):
    await world.start()
    await granted(world)
    [row] = await world.rows("select id from cases")
    with pytest.raises(NoSuchCase):
        await submit(world.signoff, new_command("1", row["id"], "end", "UBYSTANDER"))
    assert groups.members == HAS_IT


async def test_more_time_is_reviewed_and_the_access_ends_with_the_later_grant(world, groups):
    await world.start()
    first = await granted(world)
    await world.click("UREQUESTER", await world.told("UREQUESTER", "was approved"), "Ask for more time")
    await form(world, "UREQUESTER")
    assert await world.fill("UREQUESTER", {"Duration": "9h"}) == {"request.duration": "Enter at most 8h."}
    assert await world.fill("UREQUESTER", {"Duration": "3h"}) == {}
    second = world.case("REFUND-2")
    await second.card(showing="After 3h")
    await second.approve()
    await reaches(second, "live")
    await first.skip(2 * HOUR)
    await reaches(first, "covered")
    assert groups.members == HAS_IT


@pytest.mark.parametrize("durations", [("1h", "3h"), ("3h", "1h")])
async def test_overlapping_grants_end_with_the_later_one(world, groups, durations):
    await world.start()
    first = await granted(world, duration=durations[0])
    second = await asked(world, duration=durations[1])
    await second.card(showing="They already have this access* until")
    await second.approve()
    await reaches(second, "live")
    short, long = (first, second) if durations[0] == "1h" else (second, first)
    other = await granted(world, group="logs", duration="1h")

    await other.skip(2 * HOUR)
    await reaches(other, "ended", "verified")
    await short.skip(2 * HOUR)
    await reaches(short, "covered")
    assert groups.members == HAS_IT
    await long.skip(4 * HOUR)
    await ended(long, groups)
    await short.skip(2 * HOUR)
    await ended(short, groups)
    assert groups.writes.count("DELETE") == 2
    assert await world.seen_by("UREQUESTER", f"access from {short.number}") == []


async def test_ending_one_of_two_ends_the_access(world, groups):
    await world.start()
    short, long = await granted(world, duration="1h"), await granted(world, duration="3h")
    await change(world, f"end {short.number}")
    for case in (short, long):
        await ended(case, groups)


async def test_grants_that_begin_together_dont_take_each_other_for_access_that_was_there(world, groups):
    await world.start()
    cases = [await asked(world, duration=f"{seconds}s") for seconds in (2, 3, 4, 5)]
    await change(world, "pause refund")
    for case in cases:
        await case.approve()
        await case.held()
    await change(world, "resume refund")
    for case in cases:
        await reaches(case, "ended", "verified")
    assert groups.members == set()


@pytest.mark.parametrize("since", ["before the card", "during the review"])
async def test_access_that_was_there_is_never_taken_away(world, groups, since):
    groups.members |= HAS_IT if since == "before the card" else set()
    await world.start()
    case = await asked(world, duration="1s")
    assert ("They already have this access" in words(await case.card())) == (since == "before the card")
    groups.members |= HAS_IT
    await case.approve()

    await (await case.workflow()).result()
    await reaches(case, "kept")
    assert "End now" not in buttons(await case.card(showing="already had this access"))
    assert (groups.members, "DELETE" in groups.writes) == (HAS_IT, False)


async def test_nothing_is_granted_while_nobody_can_tell_what_they_have(world, groups):
    await world.start()
    case = await asked(world, duration="1s")
    await case.card()
    groups.members, groups.faults["GET"] = set(HAS_IT), [503, 503]
    await case.approve()
    await reaches(case, "kept")
    assert (groups.faults["GET"], groups.writes) == ([], ["PUT"])


async def test_a_refused_action_has_nothing_to_undo(world, groups):
    groups.faults["PUT"] = [403]
    await world.start()
    case = await asked(world, duration="1s")
    await case.approve()
    await case.reaches(status="failed")
    await case.skip(HOUR)
    await reaches(case, "void")
    assert groups.writes == ["PUT"]


async def test_an_action_in_doubt_is_undone_and_again_if_it_lands_late(world, groups):
    groups.faults["PUT"] = ["drop_before"]
    await world.start()
    case = await asked(world, duration="10m")
    await case.approve()
    await until(lambda: groups.writes)
    await case.skip(5 * MINUTE)
    await case.reaches(health="uncertain")
    await case.skip(6 * MINUTE)
    await reaches(case, "ended", "verified")
    assert groups.writes == ["PUT", "DELETE"]

    groups.members |= HAS_IT
    await case.skip(2 * HOUR)
    await case.reaches(status="approved")
    await ended(case, groups)


async def test_an_action_whose_look_up_is_down_is_undone_on_time(world, groups):
    await world.start()
    case = await asked(world, duration="5m")
    await case.card()
    groups.faults["GET"] = [None, *[503] * 100]
    await case.approve()
    await until(lambda: groups.members)
    await case.skip(6 * MINUTE)
    await until(lambda: not groups.members, "the undo")
    groups.faults["GET"].clear()
    await case.skip(10 * MINUTE)
    await reaches(case, "ended", "verified")


@pytest.mark.parametrize("fault", [503, "drop_before", "lie"])
async def test_an_undo_that_doesnt_work_is_sent_again(world, groups, fault):
    groups.faults["DELETE"] = [fault]
    await world.start()
    case = await granted(world)
    await case.skip(HOUR + 20 * MINUTE)
    await ended(case, groups)
    assert groups.writes == ["PUT", "DELETE", "DELETE"]


async def test_an_undo_whose_reply_is_lost_is_looked_up(world, groups):
    groups.faults["DELETE"] = ["drop_after"]
    await world.start()
    await ended(await granted(world, duration="1s"), groups)
    assert groups.writes == ["PUT", "DELETE"]


@pytest.mark.parametrize("how", ["the cause is mended", "an admin vouches"])
async def test_admins_are_told_again_and_again_until_it_has_ended(world, groups, monkeypatch, how):
    monkeypatch.setitem(watcher.TELL_AGAIN_AFTER, "undo", timedelta(seconds=1))
    groups.faults["DELETE"] = [403] * 100
    await world.start()
    case = await granted(world, duration="1s")

    async def told_twice():
        return (await world.seen_by("UADMIN", f"The access of {case.number} has not ended", "says no"))[1:]

    await until(told_twice, "a second message")
    await case.card(showing="could not be ended yet")
    await case.reaches(status="approved", health="failed")
    if how == "an admin vouches":
        await confirm(world, case, "It is gone")
        await reaches(case, "ended", "vouched")
        await case.reaches(health="unverified")
    else:
        groups.faults["DELETE"].clear()
        await confirm(world, case, "Try again now")
        await ended(case, groups)
    await world.told("UADMIN", "has not ended", "No longer so")


async def test_the_python_of_a_removed_playbook_still_ends_its_grants(world, groups):
    flag, folder = world.folder / "has-access", world.refund_folder
    (folder / "tools.py").write_text(
        f"from pathlib import Path\nFLAG = Path({str(flag)!r})\n"
        "def give(action, operation_id): FLAG.touch()\n"
        "def take(action, operation_id): FLAG.unlink()\n"
        "def has(action, operation_id): return FLAG.exists()\n"
    )
    world.playbook["action"] |= {"run": {"python": "tools.give"}, "look_up": {"python": "tools.has"}}
    world.playbook["undo"]["run"] = {"python": "tools.take"}
    await world.start()
    case, code = await granted(world), (folder / "tools.py").read_bytes()
    await world.stop()

    world.refund_folder = folder.rename(world.folder / "other")
    (world.refund_folder / "tools.py").unlink()
    world.playbook, world.playbook_folders = refund_playbook() | {"prefix": "OTHER"}, [world.refund_folder]
    await world.start()
    assert flag.exists() and list(world.signoff.library.installed) == ["other"]
    await case.skip(2 * HOUR)

    await reaches(case, "ended", "verified")
    assert not flag.exists()
    ran = await world.rows("select data from events where kind = 'code_run' order by id")
    assert [row["data"]["sha256"] for row in ran] == [{"tools.py": hashlib.sha256(code).hexdigest()}] * 2


async def test_a_restore_stops_no_undo_and_finds_a_grant_that_the_backup_lacks(world, groups):
    await world.start()
    known, later = await granted(world), await asked(world, group="logs")
    await later.card()
    await back_up(world)
    await later.approve()
    await reaches(later, "live")
    await restore(world)

    await world.start()
    await known.skip(2 * HOUR)
    await reaches(known, "ended", "verified")
    assert groups.members == {("UREQUESTER", "logs")}
    assert await reconcile() == (True, {later.number: "uncertain"})
    await later.skip(2 * HOUR)
    await reaches(later, "ended", "verified")
    assert groups.members == set()


async def test_two_people_who_ask_alike_get_a_case_each_and_can_ask_again(world, groups):
    await world.start()
    for number, person in enumerate(("UREQUESTER", "UBYSTANDER", "UREQUESTER"), 1):
        await world.slack.command(person, "CGENERAL", "new refund")
        await form(world, person)
        assert await world.fill(person, {}) == {}
        case = world.case(f"REFUND-{number}")
        await case.approve()
        await case.reaches(status="approved", requester=person, input={"group": "prod", "duration": 3600})
