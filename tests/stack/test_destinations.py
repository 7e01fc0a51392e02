"""Destinations that refuse, search, take their time and go down, as real ones do."""

from datetime import timedelta

import pytest

from tests.stack.admin_support import change, said
from tests.stack.test_action import A_MINUTE, approved, confirm, effects
from tests.world import until

PAST_SETTLING = timedelta(minutes=16)
SEARCH = {"http": "shop", "get": "/refunds", "with": {"order_id": "${action.order_id}"}}
FINDS_NOTHING = {
    "http": SEARCH,
    "sql row": {"sql": "books", "row": "select 1 as paid where :operation_id::text = ''"},
    "sql rows": {"sql": "books", "rows": "select 1 as paid where :operation_id::text = ''"},
    "python": {"python": "tools.is_paid"},
}


def look_up_with(world, look_up, delivered_when=None):
    action = world.playbook["action"]
    del action["delivered_when"]
    action |= {"look_up": look_up} | ({"delivered_when": delivered_when} if delivered_when else {})
    if "sql" in look_up:
        world.playbook["connections"]["books"] = {"url_env": "BOOKS_URL"}
        world.env["BOOKS_URL"] = world.database_url
    if "python" in look_up:
        (world.folder / "refund/tools.py").write_text(
            "def is_paid(action, operation_id):\n    return False\n"
        )


async def pending(world, **action):
    """A case whose refund the shop has taken with a 202, and which nothing keeps it from paying twice."""
    del world.playbook["action"]["with"]["expected_revision"]
    world.playbook["action"] |= {
        "delivered_when": "${found.status == 'succeeded'}",
        "failed_when": "${found.status in ['failed', 'canceled']}",
    } | action
    case = await approved(world, "pending")
    await world.told("UREQUESTER", f"{case.number} was approved", "is pending")
    return case


async def reopen(world, case):
    await world.told("UADMIN", f"{case.number} has failed")
    await confirm(world, case, "Reopen")
    await case.card(2)


@pytest.mark.parametrize("look_up", FINDS_NOTHING)
async def test_finding_nothing_verifies_neither_a_refusal_nor_a_lost_request(world, look_up):
    look_up_with(world, FINDS_NOTHING[look_up])

    refused = await approved(world, 422, "drop_before", deduplicates=False)
    view = await refused.reaches(status="failed", health="failed")
    assert view["action"]["effect"] == "refused"
    await refused.card(showing="refused")

    lost = await world.in_review()
    await lost.approve()
    await until(lambda: world.shop.posts == 2)
    await lost.skip(A_MINUTE)
    view = await lost.reaches(status="acting", health="uncertain")
    assert "doesn't find it" in view["health_evidence"]
    assert await effects(world) == ["attempted", "refused", "attempted", "unknown"]


async def test_a_refusal_stands_when_the_condition_would_meet_a_null(world):
    world.shop.page = lambda found: {"refund": None, "order": "A1"}
    look_up_with(world, SEARCH, "${found.refund.amount == action.amount}")

    case = await approved(world, 403)

    await case.reaches(status="failed", health="failed")
    assert await effects(world) == ["attempted", "refused"]


async def test_a_conflict_opens_a_new_round_though_the_look_up_finds_the_order(world):
    look_up_with(world, {"http": "shop", "get": "/orders/${action.order_id}"}, "${found.revision == 2}")

    case = await approved(world, 409)
    await case.approve(round=2)

    await case.reaches(status="approved", health="healthy", round=2)
    assert await effects(world) == ["attempted", "conflict", "attempted", "verified"]


@pytest.mark.parametrize(
    "condition", ["${size(found.results) > 0}", "${found.results.all(one, one.amount == action.amount)}"]
)
async def test_after_a_503_and_an_empty_search_the_action_is_sent_again(world, condition):
    world.shop.page = lambda found: {"results": found}
    look_up_with(world, SEARCH, condition)

    case = await approved(world, 503)
    await case.skip(A_MINUTE)

    await case.reaches(status="approved", health="healthy")
    assert (world.shop.posts, len(world.shop.refunds)) == (2, 1)


async def test_without_a_condition_a_search_verifies_only_what_it_lists(world):
    world.shop.page = lambda found: {"data": found, "has_more": False}
    look_up_with(world, SEARCH)

    ignored = await approved(world, "lie")
    await ignored.skip(A_MINUTE)
    await ignored.reaches(status="approved", health="unverified")
    await world.told("UREQUESTER", ignored.number, "unverified")

    paid = await world.in_review()
    await paid.approve()
    await paid.reaches(status="approved", health="healthy")


async def test_a_refund_that_takes_40_seconds_is_pending_and_then_verified(world):
    case = await pending(world)

    await case.skip(timedelta(seconds=40))
    await case.reaches(status="acting", health="waiting")
    await case.card(showing="is pending")
    world.shop.finish_pending()
    await case.skip(A_MINUTE)

    await case.reaches(status="approved", health="healthy")
    assert await effects(world) == ["attempted", "pending", "verified"]
    assert (world.shop.posts, await world.rows("select from incidents")) == (1, [])


async def test_a_pending_refund_cannot_be_reopened_and_is_paid_once(world):
    case = await pending(world)

    await case.skip(A_MINUTE)
    await change(world, f"retry {case.number}")
    await world.quiet()
    await case.skip(PAST_SETTLING)
    await world.told("UADMIN", f"{case.number} is uncertain", "answered 202", '"pending"')
    assert "Resolve that first" in await said(world, "UADMIN", f"retry {case.number}")
    await case.reaches(status="acting", round=1)
    world.shop.finish_pending()
    await case.skip(timedelta(hours=1))

    await case.reaches(status="approved", health="healthy", round=1)
    assert (world.shop.posts, len(world.shop.refunds)) == (1, 1)


async def test_an_admin_who_has_seen_it_pending_can_write_it_off(world):
    case = await pending(world, settles_within="2m")
    await case.skip(timedelta(minutes=3))

    await confirm(world, case, "It did not")
    await reopen(world, case)
    await case.approve(round=2)

    await until(lambda: world.shop.refunds)
    assert world.shop.posts == 2


async def test_a_write_off_does_not_hold_once_the_destination_shows_it_pending(world):
    world.playbook["action"]["delivered_when"] = "${found.status == 'succeeded'}"
    case = await approved(world, "late", deduplicates=False)
    await case.skip(A_MINUTE)
    await confirm(world, case, "It did not")
    await reopen(world, case)

    world.shop.unpaid = [world.shop.late.pop() | {"status": "pending"}]
    await case.approve(round=2)

    await world.told("UADMIN", "🚨", f"{case.number} is uncertain", '"pending"')
    world.shop.finish_pending()
    await case.skip(timedelta(hours=1))
    await case.reaches(status="approved", health="healthy")
    assert (world.shop.posts, len(world.shop.refunds)) == (1, 1)


async def test_failed_when_ends_the_wait_and_lets_the_case_be_reopened(world):
    case = await pending(world)

    world.shop.finish_pending("canceled")
    await case.skip(A_MINUTE)

    await world.told("UREVIEWER1", "its action failed", '"canceled"')
    await world.told("UREQUESTER", "its action failed")
    assert await world.seen_by("UREQUESTER", "canceled") == []
    await reopen(world, case)
    world.shop.faults = ["pending"]
    await case.approve(round=2)
    await until(lambda: world.shop.posts == 2 and len(world.shop.unpaid) == 2)
    world.shop.finish_pending()
    await case.skip(A_MINUTE)
    await case.reaches(status="approved", health="healthy")
    assert len(world.shop.refunds) == 1


async def test_the_failure_of_an_earlier_refund_is_not_taken_for_this_ones(world):
    world.shop.unpaid = [{"id": "last-year", "order_id": "A1", "status": "failed"}]
    world.shop.page = lambda found: {"statuses": [one["status"] for one in found]}
    look_up_with(world, SEARCH, "${'succeeded' in found.statuses}")
    world.playbook["action"]["failed_when"] = "${found.statuses[0] == 'failed'}"
    case = await approved(world, "lie")

    await case.skip(A_MINUTE)

    view = await case.reaches(status="acting", health="uncertain")
    assert "without naming this operation" in view["health_evidence"]


async def test_the_time_to_settle_counts_from_the_acceptance(world):
    world.playbook["action"] |= {"delivered_when": "${found.status == 'succeeded'}", "settles_within": "2m"}
    case = await approved(world, *[503] * 12, "pending")

    await case.skip(timedelta(minutes=5))

    await world.told("UREQUESTER", "is pending")
    assert await effects(world) == ["attempted", "pending"]


async def unreachable(world):
    del world.playbook["action"]["run"]["idempotency_header"]
    await world.start()
    case = await world.in_review()
    await world.shop.go_down()
    await case.approve()
    await case.card(showing="nothing has been sent yet")
    return case


async def test_a_destination_that_refuses_connections_gets_the_action_when_it_is_back(world):
    case = await unreachable(world)
    await case.skip(A_MINUTE)

    await world.shop.come_back()
    await case.skip(timedelta(minutes=2))

    await case.reaches(status="approved", health="healthy", round=1)
    assert (world.shop.posts, await world.rows("select from incidents")) == (1, [])


async def test_one_that_never_comes_back_has_certainly_done_nothing(world):
    case = await unreachable(world)

    await case.skip(timedelta(minutes=10))

    await case.reaches(status="failed", health="failed")
    await world.told("UREQUESTER", "It could not be sent")
    assert set(await effects(world)) == {"attempted", "unsent", "refused"}


async def test_what_could_not_be_sent_yet_can_still_be_withdrawn(world):
    case = await unreachable(world)
    await case.skip(A_MINUTE)

    await world.click("UREQUESTER", await case.receipt(), "Withdraw")

    await case.reaches(status="cancelled")
    await world.told("UREQUESTER", "Nothing was carried out")


async def test_the_audit_keeps_the_reply_redacted_and_bounded(world):
    world.playbook["connections"]["shop"]["token_env"] = "SHOP_TOKEN"
    world.env["SHOP_TOKEN"] = "the-shops-own-secret"
    world.shop.refusal = "the-shops-own-secret may not refund. " + "blah " * 5000 + "The end."
    case = await approved(world, 403)
    await case.reaches(status="failed")

    audit = await said(world, "UADMIN", f"audit {case.number}")

    assert "shop answered 403: [redacted] may not refund." in audit
    [stored] = await world.rows("select detail from operations")
    assert len(stored["detail"]) <= 1000 and "own-secret" not in stored["detail"] + audit


async def test_a_refusal_sent_as_200_fails_the_action_at_once(world):
    world.playbook["action"]["run"]["refused_when"] = "${reply == {}}"
    case = await approved(world, "lie")
    await case.reaches(status="failed")
    assert (await effects(world), world.shop.requests) == (["attempted", "refused"], ["POST"])


async def test_the_reply_is_kept_for_later_look_ups(world):
    case = await pending(world, delivered_when="${found.status == 'succeeded' && reply.status == 'pending'}")
    await world.restart()
    world.shop.finish_pending()
    await case.skip(A_MINUTE)
    await case.reaches(status="approved", health="healthy")
