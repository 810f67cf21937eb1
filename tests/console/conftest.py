import pytest
from playwright.sync_api import expect

from harness.stack import ADMIN_TOKEN

expect.set_options(timeout=30_000)


@pytest.fixture
def nothing_fails_or_leaves_the_server(page, server):
    trouble = []
    page.on("pageerror", trouble.append)
    page.on("console", lambda said: "Content Security" in said.text and trouble.append(said.text))
    page.on("request", lambda sent: sent.url.startswith(server.url) or trouble.append(sent.url))
    yield
    assert trouble == []


@pytest.fixture
def console(page, server):
    """Signed in by keyboard alone."""
    page.goto(f"{server.url}/console/sign-in")
    expect(page.get_by_label("Admin token")).to_be_focused()
    page.keyboard.type(ADMIN_TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Runs")
    return page
