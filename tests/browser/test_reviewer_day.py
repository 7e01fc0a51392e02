import pytest
from playwright.async_api import expect

from bot.slack import review_queue
from tests.stack.test_away import day


@pytest.mark.long
async def test_a_reviewer_asks_works_through_the_inbox_and_hands_over(world, page, monkeypatch):
    monkeypatch.setattr(review_queue, "DOUBLE_CLICK_SECONDS", 0)
    await world.use_shipped("loan")
    await world.start()
    cases = [
        await world.in_review("loan", applicant_id=applicant, amount=25000, purpose="medical")
        for applicant in ("clean", "new-credit", "borderline", "self-employed")
    ]
    await world.slack.open_home("UREVIEWER2")
    await world.quiet()
    await world.slack.view_click("UREVIEWER2", "Claim", nth=1, surface="home")
    await cases[1].card(showing="is on it")

    card = await cases[2].card()
    await world.slack.say("UREVIEWER1", card["channel"], "@Signoff why is the DTI so high?", card["ts"])
    await world.quiet()
    await page.visit("UREVIEWER1", "loan-reviews")
    await page.message("LOAN-3").get_by_text("2 replies").click()
    await page.sees("What LOAN-3 shows on that", "50.91%")
    await page.screenshot("reviewer-1-question")

    await page.visit("UREVIEWER1", "App Home")
    await expect(page.tab.get_by_text("is on it")).to_be_visible()
    await page.screenshot("reviewer-2-home")
    await page.press(page.tab, "Review next")
    await page.press(page.dialog, "Approve")
    await expect(page.dialog).to_contain_text("LOAN-3")
    await page.screenshot("reviewer-3-next")
    await page.press(page.dialog, "Deny")
    await page.fill({"Internal reason": "Too much debt."})
    await page.press(page.dialog, "Deny")
    await expect(page.dialog).to_contain_text("LOAN-4")
    await page.press(page.dialog, "Close")
    await expect(page.tab.get_by_text("You denied LOAN-3 ·")).to_be_visible()

    await page.press(page.tab, "I'm away")
    await page.dialog.get_by_label("Stand-in").select_option("UBYSTANDER")
    await page.fill({"Last day away": day(7)})
    await page.screenshot("reviewer-4-away")
    await page.press(page.dialog, "Hand over")
    await expect(page.dialog).to_contain_text("stands in for you")
    await page.press(page.dialog, "Close")
    await expect(page.tab.get_by_role("button", name="I'm back")).to_be_visible()
    await page.screenshot("reviewer-5-home")

    await page.visit("UBYSTANDER", "Signoff")
    await page.sees("You stand in for", "LOAN-4")
    await page.screenshot("reviewer-6-stand-in")
    await cases[0].reaches(status="approved")
    await cases[2].reaches(status="denied")
