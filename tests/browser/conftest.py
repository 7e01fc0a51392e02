import pytest
from playwright.async_api import expect

from tests.world import ROOT

SCREENSHOTS = ROOT / "test-results"
expect.set_options(timeout=30_000)


class SlackPage:
    """The simulator's page, as a person uses it. `tab` is Playwright's own page."""

    def __init__(self, tab):
        self.tab = tab
        self.dialog = tab.get_by_role("dialog").last

    async def visit(self, user, place):
        """`place` is a channel's name, "Signoff" for the DM, or "App Home"."""
        await self.tab.goto(f"/?user={user}")
        await self.tab.get_by_role("link", name=place).first.click()

    def message(self, *phrases):
        """The latest message with all the phrases."""
        found = self.tab.get_by_role("article")
        for phrase in phrases:
            found = found.filter(has_text=phrase)
        return found.last

    async def sees(self, *phrases):
        await expect(message := self.message(*phrases)).to_be_visible()
        return message

    async def type(self, text):
        box = self.tab.get_by_role("textbox", name="Message")
        await box.fill(text)
        await box.press("Enter")

    async def press(self, within, label):
        await within.get_by_role("button", name=label, exact=True).first.click()

    async def fill(self, values):
        for label, value in values.items():
            await self.dialog.get_by_label(label).fill(value)

    async def screenshot(self, name):
        await self.tab.screenshot(path=SCREENSHOTS / f"{name}.png")


@pytest.fixture
async def page(browser, world):
    tab = await browser.new_page(base_url=world.sim.url, viewport={"width": 1180, "height": 860})
    errors = []
    tab.on("pageerror", lambda error: errors.append(error))
    yield SlackPage(tab)
    await tab.close()
    assert errors == []
