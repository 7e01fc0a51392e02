import asyncio

import pytest

LOAN = {"applicant_id": "clean", "amount": 25000.55}


@pytest.fixture(scope="module")
async def ledger(start_sample):
    async with start_sample("loan") as call:
        yield call


async def test_a_key_books_one_loan(ledger):
    assert (await ledger("GET", "/loans/op-1"))[0] == 404
    answers = await asyncio.gather(*(ledger("POST", "/loans", LOAN, key="op-1") for _ in range(10)))
    assert answers == [(201, LOAN)] * 10
    assert await ledger("POST", "/loans", {**LOAN, "amount": 1}, key="op-1") == (201, LOAN)
    assert await ledger("GET", "/loans/op-1") == (200, LOAN)
    assert [loan["operation_id"] for loan in (await ledger("GET", "/loans"))[1]["loans"]] == ["op-1"]


@pytest.mark.parametrize(
    ("body", "options", "status", "reason"),
    [
        (LOAN, {"key": "bad", "token": "wrong"}, 401, "token"),
        (LOAN, {}, 400, "Idempotency-Key"),
        ({**LOAN, "amount": 0}, {"key": "bad"}, 400, "amount"),
        ({**LOAN, "applicant_id": "a\0"}, {"key": "bad"}, 400, "NUL"),
        (None, {"key": "bad"}, 400, "JSON"),
    ],
)
async def test_a_bad_call_books_nothing(ledger, body, options, status, reason):
    answer = await ledger("POST", "/loans", body, **options)
    assert answer[0] == status
    assert reason in answer[1]["error"]
    assert (await ledger("GET", "/loans/bad"))[0] == 404
