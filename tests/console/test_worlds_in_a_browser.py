"""Opening a lost shift, and playing a world by hand: at two widths, and by keyboard."""

import httpx
import pytest
from playwright.sync_api import expect

from harness.stack import ADMIN_TOKEN
from tests.service_desk.desk import fix_and_close, runbook

PHONE = {"width": 390, "height": 800}


def begin(page, server, env, **fields):
    page.goto(f"{server.url}/console/play?env={env}")
    if task := fields.pop("task", None):
        page.get_by_role("radio", name=task).first.check()
    for field, value in fields.items():
        page.get_by_role("textbox", name=field.capitalize()).fill(value)
    page.get_by_role("button", name="Start").click()


def tool(page, name):
    """Opens its group and its form by keyboard."""
    form = page.locator("details.tool:not(.group)", has=page.locator(f"input[value={name}]"))
    for fold in (page.locator("details.group", has=form), form):
        if fold.get_attribute("open") is None:
            fold.locator("> summary").press("Enter")
    return form


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture
def lost_shift(server, unique):
    """Its first call resolves a ticket that is not done, and the rest is the reference play."""
    actions = runbook("shift", 5, 2)
    lost = actions[0]["arguments"]["ticket_id"]
    with httpx.Client(
        base_url=f"{server.url}/envs/service-desk", headers={"X-Session-Id": unique}
    ) as http:
        reset = {"task": "shift", "difficulty": 5, "seed": 2, "split": "test"}
        episode = http.post("/reset", json=reset).json()["episode_id"]
        for action in [{"tool": "resolve_ticket", "arguments": {"ticket_id": lost}}, *actions]:
            http.post("/step", json=action)
    return f"{server.url}/console/episodes/{episode}", lost, len(actions)


def test_a_lost_shift_says_which_ticket_at_which_call_and_leads_to_its_calls(page, lost_shift):
    address, lost, calls = lost_shift
    page.set_viewport_size(PHONE)
    page.goto(address)
    page.get_by_label("token").fill(ADMIN_TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#lost")).to_contain_text(lost)
    expect(page.locator(".transcript")).to_have_count(0)
    assert fits(page)
    page.locator("#lost").get_by_role("link", name="call 1", exact=True).first.press("Enter")
    expect(page.locator("#step-1")).to_be_in_viewport()
    assert 1 < page.locator(".transcript > li").count() < calls / 4


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 800}])
def test_the_desk_keeps_its_clock_in_view_fills_in_ids_and_explains_the_score(server, page, size):
    fix, _ = fix_and_close()
    page.set_viewport_size(size)
    begin(page, server, "service-desk", seed="5", difficulty="1", faults="spooler_stopped")
    assert "Print spooler" not in page.content()
    assert page.locator("#next summary:visible").count() <= 6
    tool(page, "get_user").get_by_role("button").press("Enter")
    expect(page.locator(".clock")).to_contain_text(fix["arguments"]["ticket_id"])
    for step in ("unmute_headset", None):
        form = tool(page, "guide_requester" if step else "repair_device")
        if step:
            form.get_by_label("Step").select_option(step)
        else:
            expect(form.get_by_label("Device id")).to_have_value(fix["arguments"]["device_id"])
            form.get_by_label("Action").select_option("start_service")
            form.get_by_label("Value").fill(fix["arguments"]["value"])
        form.get_by_role("button").click()
        expect(page.locator(".clock")).to_be_in_viewport()
    assert fits(page)
    tool(page, "resolve_ticket").get_by_role("button").click()
    expect(page.locator("output")).to_have_text("0.500")
    expect(page.locator(".result")).to_contain_text("A change mended nothing.")


def test_an_empty_form_spends_no_step_and_a_shift_has_its_queue(server, page):
    begin(page, server, "service-desk", task="shift", seed="1", difficulty="2")
    page.get_by_role("navigation", name="The queue").get_by_role("link").last.click()
    chosen = page.locator(".queue [aria-current] span").inner_text().split()[0]
    expect(tool(page, "get_ticket").get_by_label("Ticket id")).to_have_value(chosen)
    form = tool(page, "read_article")
    form.locator("form").evaluate("form => form.noValidate = true")
    form.get_by_role("button").click()
    expect(page.get_by_role("alert")).to_contain_text("needs article_id")
    expect(page.locator(".transcript")).to_contain_text("No call yet")


def test_customer_care_reads_and_plays_as_a_chat(server, page):
    page.set_viewport_size(PHONE)
    begin(page, server, "customer-care", seed="3", difficulty="1")
    page.get_by_label("Ask").select_option("details")
    page.get_by_role("button", name="Call talk").click()
    expect(page.locator(".bubble")).to_have_count(3)
    expect(page.locator(".bubble.own")).to_contain_text("Could you tell me more?")
    assert fits(page)


def test_a_first_visit_says_what_is_served_and_signing_in_returns_to_the_episode(server, page):
    page.goto(server.url)
    page.get_by_role("link", name="Play service-desk").click()
    page.get_by_role("button", name="Start").click()
    episode = page.url
    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("token").fill(ADMIN_TOKEN)
    page.keyboard.press("Enter")
    expect(page).to_have_url(episode)
    other = page.context.new_page()
    other.goto(episode)
    for tab in (page, other):
        tab.get_by_role("button", name="Sign out").click()
        expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()
