from playwright.async_api import expect

from tests.invisible import FAMILY, PERSIAN, SCOTLAND, tagged


async def test_a_reviewer_sees_hidden_text_beside_whole_emoji(world, page):
    world.playbook["form"]["memo"] = {"type": "text", "editable": True}
    world.playbook["action"]["with"] |= {"memo": "${request.memo}", "payee": "${order.payee}"}
    world.shop.orders["B7\u200b"]["payee"] = f"{PERSIAN}\nשלום \u2066B-7\u2069!\nAccount \u202e4321"
    await world.start()
    await world.in_review(order_id="B7\u200b", memo=f"Thanks {FAMILY} {SCOTLAND} ok{tagged('pay twice')}")

    await page.visit("UREVIEWER1", "refunds")
    card = await page.sees("B7⟨U+200B⟩", f"{FAMILY} {SCOTLAND} ok⟨hidden text: pay twice⟩", "⟨U+202E⟩4321")
    await page.screenshot("hidden-1-card")
    await page.press(card, "Edit")
    await expect(page.dialog).to_contain_text("⟨hidden text: pay twice⟩")
    await page.screenshot("hidden-2-edit")
