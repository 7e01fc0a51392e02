"""Who may request, and who may not approve."""

from tests.world import until, words


def request(**changes):
    return {
        "playbook": "refund",
        "requester": "UREQUESTER",
        "input": {"order_id": "A1", "amount": 9},
    } | changes


def with_beneficiary(world):
    world.playbook["form"]["payee"] = {"type": "person", "required": False, "editable": True}
    world.playbook["beneficiary"] = "payee"


async def test_only_the_playbooks_requesters_may_file(world):
    world.playbook["requesters"] = ["@cashiers"]
    await world.use_shipped("loan")
    await world.start()

    status, refused = await world.api("POST", "/v1/cases", request(requester="bystander@example.com"))
    assert status in (400, 422) and "takes no requests from this person" in str(refused)
    await world.slack.command("UBYSTANDER", "CGENERAL", "new")
    assert "refund" not in words(await until(lambda: world.slack.view("UBYSTANDER"))).lower()

    await world.slack.command("UREQUESTER", "CGENERAL", "new refund")
    await until(lambda: world.slack.view("UREQUESTER"))
    await world.slack.group(handle="cashiers", users=["UGUEST"])
    await world.signoff.directory.forget(f"group:{(await world.signoff.directory.group_ids())['@cashiers']}")
    await world.fill("UREQUESTER", {"Order": "A1", "Amount": "9"})
    assert await world.rows("select from cases") == []
    assert (await world.api("POST", "/v1/cases", request(requester="UGUEST")))[0] == 201


async def test_each_person_must_be_an_active_member_or_guest(world):
    with_beneficiary(world)
    await world.start()
    for field, body in [
        ("requester", request(requester="UEXTERNAL")),
        ("filed_by", request(filed_by="nobody@example.com")),
        ("payee", request(input={"order_id": "A1", "amount": 9, "payee": "UNOBODY"})),
        ("payee", request(input={"order_id": "A1", "amount": 9, "payee": "@agents"})),
    ]:
        status, refused = await world.api("POST", "/v1/cases", body)
        assert status in (400, 422) and field in str(refused)
    assert (await (await world.file()).read())["input"]["payee"] == "UREQUESTER"


async def test_neither_the_filer_nor_the_beneficiary_may_approve(world):
    with_beneficiary(world)
    await world.start()
    input = {"order_id": "A1", "amount": 9, "payee": "Reviewer2@example.com"}
    _, filed = await world.api("POST", "/v1/cases", request(filed_by="reviewer1@example.com", input=input))
    case = world.case(filed["id"])

    await case.forge("UREVIEWER1")
    await case.forge("UREVIEWER2")

    assert await case.outcomes(2) == [("UREVIEWER1", "own_request"), ("UREVIEWER2", "own_request")]


async def test_a_new_beneficiary_is_barred_and_the_old_one_stays_so(world):
    with_beneficiary(world)
    await world.start()
    case = await world.in_review()

    await case.click("UREVIEWER1", "Edit", values={"Payee": "UREVIEWER1"})
    assert await case.outcomes(2) == [("UREVIEWER1", "accepted"), ("UREVIEWER1", "own_request")]
    await case.add_facts(input={"payee": "reviewer2@example.com"})
    await case.forge("UREVIEWER1", round=3)
    await case.forge("UREVIEWER2", round=3)

    assert (await case.outcomes(4))[2:] == [("UREVIEWER1", "own_request"), ("UREVIEWER2", "own_request")]
    assert world.shop.posts == 0


async def test_expressions_know_the_requester_and_the_case(world):
    await world.slack.user(id="UNEW", name="Kim <!here>", email="Kim@Example.com")
    world.playbook["evidence"]["order"]["get"] = "/orders/${requester.email}"
    world.playbook["action"]["with"] |= {
        "who": "${requester.id} ${requester.name}",
        "case": "${case.number}",
        "year": "${timestamp(case.filed_at).getFullYear()}",
    }
    await world.start()
    case = await world.in_review(requester="UNEW")
    await case.approve()
    await case.reaches(status="approved")

    [refund], [row] = world.shop.refunds, await world.rows("select created_at from cases")
    assert list(world.shop.reads) == ["kim@example.com"]
    assert (refund["who"], refund["case"], refund["year"]) == (
        "UNEW Kim <!here>",
        case.number,
        row["created_at"].year,
    )
