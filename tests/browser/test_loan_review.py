import pytest
from playwright.async_api import expect


@pytest.mark.long
async def test_a_loan_is_filed_questioned_answered_and_approved(world, page):
    ledger = await world.use_shipped("loan")
    await world.start()

    await page.visit("UREVIEWER2", "general")
    await page.type("/signoff new loan")
    await page.fill({"Applicant": "borderline", "Amount": "$25,000", "Purpose": "debt consolidation"})
    await page.screenshot("loan-1-form")
    await page.press(page.dialog, "Submit")
    await expect(page.dialog).to_contain_text("LOAN-1")
    await page.press(page.dialog, "Close")

    await page.visit("UREVIEWER2", "loan-reviews")
    await page.press(await page.sees("LOAN-1", "The details open only"), "Review")
    await page.sees("a case that you requested", "Only visible to you")
    await page.screenshot("loan-2-refused")
    await world.slack.channel("CLOANREVIEWS", members=["UBOT", "UADMIN", "USENIOR", "UREVIEWER1"])

    await page.visit("UREVIEWER1", "loan-reviews")
    await page.press(await page.sees("LOAN-1", "50.91%"), "Evidence")
    await expect(page.dialog).to_contain_text("tools.credit_check")
    await page.screenshot("loan-3-evidence")
    await page.press(page.dialog, "Close")
    await page.press(page.message("LOAN-1"), "Request info")
    await page.fill({"Question": "What was the late payment?"})
    await page.press(page.dialog, "Send question")
    await page.sees("asked for information")

    await page.visit("UREVIEWER2", "Signoff")
    await page.press(await page.sees("What was the late payment?"), "Answer")
    await page.fill({"Your answer": "One card bill, during a move. It is paid off.", "Amount": "12,000"})
    await page.screenshot("loan-4-answer")
    await page.press(page.dialog, "Send")
    await page.sees("Answered")

    await page.visit("UREVIEWER1", "loan-reviews")
    card = await page.sees("round 2", "$25,000 → $12,000")
    await page.screenshot("loan-5-round-2")
    await page.press(card, "Approve")
    card = await page.sees("Approved by", "verified at the destination")
    await expect(card.get_by_role("button", name="Approve", exact=True)).to_have_count(0)
    await page.screenshot("loan-6-approved")

    await page.visit("UREVIEWER2", "Signoff")
    await page.sees("LOAN-1 was approved")
    await page.screenshot("loan-7-outcome")
    operation_id = (await world.case("LOAN-1").read())["action"]["operation_id"]
    async with ledger.get(f"/loans/{operation_id}") as booked:
        assert (await booked.json())["amount"] == 12000
