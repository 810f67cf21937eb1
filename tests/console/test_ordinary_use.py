"""Back buttons, second tabs, pasted names, phones and keyboards."""

import codecs
import re

import pytest
from playwright.sync_api import expect

from tests.console.browsing import click
from tests.reports.runs import answer, get, play, play_by_keywords
from triage_server.installed.registry import ENVIRONMENTS

pytestmark = pytest.mark.usefixtures("nothing_fails_or_leaves_the_server")

PHONE = {"width": 360, "height": 700}


def import_csv(admin, name, text):
    query = {"name": name, "split": "train"}
    admin.post("/api/v1/datasets", params=query, content=text.encode()).raise_for_status()


def fits_the_screen(locator):
    expect(locator).to_be_visible()
    box = locator.bounding_box()
    return box["x"] + box["width"] <= PHONE["width"]


def test_after_back_the_next_steps_form_is_blank(page, server):
    page.goto(f"{server.url}/console/play?env=it-triage&task=HARD")
    click(page, "button", "Start")
    page.get_by_label("Priority").select_option("LOW")
    page.get_by_label("Resolution suggestion").fill("Restart it.")
    click(page, "button", "Submit")
    expect(page.get_by_role("heading", name="Step 1")).to_be_visible()
    page.go_back(wait_until="networkidle")
    expect(page.locator('[name="step"]')).to_have_value("2")
    assert page.get_by_label("Priority").input_value() == ""
    assert page.get_by_label("Resolution suggestion").input_value() == ""


def test_the_next_seed_stays_in_the_run(page, server, admin, unique):
    page.goto(f"{server.url}/console/play?run={unique}+")
    click(page, "button", "Start")
    click(page, "button", "Submit")
    click(page, "button", "Play the next seed")
    expect(page.get_by_role("heading", name="Your action")).to_be_visible()
    assert len(get(admin, "episodes", run=unique)["episodes"]) == 2


def test_a_form_from_before_a_sign_out_leads_back_to_its_episode(console, server):
    console.goto(f"{server.url}/console/play")
    click(console, "button", "Start")
    episode = console.url
    other_tab = console.context.new_page()
    other_tab.goto(f"{server.url}/console")
    click(other_tab, "button", "Sign out")
    expect(other_tab.get_by_label("Admin token")).to_be_visible()
    click(console, "button", "Submit")
    click(console, "link", "Open the page again")
    click(console, "button", "Submit")
    expect(console.locator("output")).to_be_visible()
    assert console.url == episode


def test_a_seed_that_is_no_number_is_explained(page, server):
    page.goto(f"{server.url}/console/play?seed=abc")
    click(page, "button", "Start")
    expect(page.get_by_role("alert")).to_have_text(
        "seed is not valid: Expected a whole number, got text."
    )


def test_an_older_version_with_only_categories_is_played(console, server, admin, unique):
    import_csv(admin, unique, "id,title,category\nOLD-1,Card lost,cards\nOLD-2,No money,cards\n")
    import_csv(admin, unique, "id,title,category\nNEW-1,Refund late,refunds\n")
    console.goto(f"{server.url}/console/dataset?name={unique}")
    click(console.get_by_role("main"), "link", "Play")
    click(console, "button", "Start")
    expect(console.get_by_text("Refund late").first).to_be_visible()

    console.goto(f"{server.url}/console/dataset?name={unique}&version=1")
    console.get_by_role("heading", name="Card lost").click()
    click(console, "link", "Play it")
    click(console, "button", "Start")
    console.get_by_label("Category").select_option("cards")
    click(console, "button", "Submit")
    expect(console.locator("output")).to_have_text("1.000")
    click(console, "link", "See the truth")
    click(console, "link", "Play it yourself")
    click(console, "button", "Start")
    expect(console.get_by_text("Card lost").first).to_be_visible()


def test_the_ticket_that_was_asked_for_is_named_marked_and_open(console, server, admin, unique):
    episode = play_by_keywords(admin, ENVIRONMENTS["smart-inbox"], unique)[0]["episode_id"]
    last = get(admin, f"episodes/{episode}")["tickets"][-1]
    words = "+".join(reversed(re.findall(r"\w+", last["body"])[:12]))
    for asked in (f"ticket_id={last['ticket_id']}", f"text={words}"):
        console.goto(f"{server.url}/console/episodes?run={unique}&{asked}")
        expect(console.locator("td.main")).to_contain_text(last["ticket_id"])
        console.locator("td.main a").click()
        expect(console.locator("[aria-current] .text").first).to_have_text(last["body"])
        expect(console.locator("[aria-current] .text").first).to_be_in_viewport()

    console.goto(f"{server.url}/console/run?run={unique}")
    cell = console.locator(".matrix a").last
    truth, given = re.match(r"(\S+) answered as (\S+):", cell.text_content().strip()).groups()
    cell.click()
    console.locator("td.main a").click()
    expect(console.locator("#asked .truth")).to_contain_text(re.compile(rf"{given}\s+{truth}"))


def test_names_that_are_typed_with_spaces_around_are_found(console, server, http, unique):
    answer(http, f"{unique}-a", "TKT-010", "LOW")
    answer(http, f"{unique}-b ", "TKT-010", "CRITICAL")
    console.goto(f"{server.url}/console/compare?a=+{unique}-a+&b={unique}-b+")
    expect(console.locator(".tile").first).to_contain_text("+1.000")
    console.goto(f"{server.url}/console/episodes?run={unique}-a+")
    expect(console.locator("td.main")).to_have_count(1)


def test_what_a_mail_program_adds_to_a_link_is_ignored(console, server, http, unique):
    answer(http, unique, "TKT-010", "LOW")
    pages = ("/?", f"/run?run={unique}&", "/episodes?", f"/compare?a={unique}&b={unique}&")
    for path in (*pages, f"/decision?run={unique}&", "/dataset?name=builtin&", "/play?"):
        assert console.goto(f"{server.url}/console{path}utm_source=x").status == 200, path
        expect(console.get_by_role("main")).not_to_contain_text("utm")


def test_exports_close_explain_themselves_and_open_in_excel(console, server, http, unique):
    play(http, unique, {"completion": "déjà vu"})
    console.goto(f"{server.url}/console/run?run={unique}")
    console.get_by_text("Export", exact=True).click()
    console.keyboard.press("Escape")
    expect(console.get_by_role("link", name="Steps as CSV")).to_be_hidden()
    console.keyboard.press("Enter")
    with console.expect_download() as download:
        click(console, "link", "Steps as CSV")
    sheet = download.value.path().read_bytes()
    assert sheet.startswith(codecs.BOM_UTF8 + b'"')
    assert "déjà vu" in sheet.decode()
    click(console, "link", "Preference pairs")
    expect(console.get_by_role("alert")).to_contain_text("two replies to one prompt")


def test_a_live_report_updates_around_the_readers_place(console, server, http, unique):
    answer(http, unique, "TKT-001", "HIGH")
    console.goto(f"{server.url}/console/run?run={unique}")
    console.locator("#report summary").focus()
    console.keyboard.press("Enter")
    answer(http, unique, "TKT-010", "LOW")
    expect(console.locator(".curve a")).to_have_count(2)
    expect(console.locator("#report details[open] > summary")).to_be_focused()


def test_arrow_keys_follow_a_matrixs_grid(console, server, http, unique):
    for ticket in ("TKT-001", "TKT-010"):
        for priority in ("LOW", "CRITICAL"):
            answer(http, unique, ticket, priority)
    console.goto(f"{server.url}/console/run?run={unique}")
    cells = console.locator(".matrix a")
    boxes = [cell.bounding_box() for cell in cells.all()]
    top_left, top_right, low_left, low_right = (
        cells.nth(at) for at in sorted(range(4), key=lambda at: (boxes[at]["y"], boxes[at]["x"]))
    )
    top_left.focus()
    walk = {"Down": low_left, "Right": low_right, "Up": top_right, "Left": top_left}
    for key, cell in walk.items():
        console.keyboard.press(f"Arrow{key}")
        expect(cell).to_be_focused()


def test_a_phone_shows_intervals_runs_tasks_and_statuses(console, server, http, unique):
    for ticket in ("TKT-001", "TKT-010"):
        answer(http, f"{unique}-a", ticket, "LOW")
        answer(http, f"{unique}-b", ticket, "CRITICAL")
    play(http, f"{unique}-b", {"category": "NETWORK"}, task="MEDIUM")
    console.set_viewport_size(PHONE)
    console.goto(f"{server.url}/console/compare?a={unique}-a&b={unique}-b")
    assert fits_the_screen(console.locator(".tasks small", has_text=" to "))
    assert fits_the_screen(console.get_by_text("None shared"))
    console.goto(f"{server.url}/console/episodes?run={unique}-b")
    assert fits_the_screen(console.get_by_text(f"MEDIUM · {unique}-b"))
    console.goto(f"{server.url}/console?text={unique}-a")
    assert fits_the_screen(console.locator("td.main .badge"))


def test_a_phone_keeps_labels_whole_and_the_form_near(console, server, http, unique):
    episode = play(http, unique, {"assigned_team": "NETWORK_OPS"}, task="MEDIUM")
    console.set_viewport_size(PHONE)
    console.goto(f"{server.url}/console/episodes/{episode}")
    lines_of_the_label = """cell => {
        const text = cell.querySelector("span").lastChild, word = new Range();
        word.setStart(text, text.data.indexOf("NETWORK_OPS"));
        word.setEnd(text, text.length);
        return word.getClientRects().length;
    }"""
    assert (
        console.locator(".truth td", has_text="NETWORK_OPS").first.evaluate(lines_of_the_label) == 1
    )
    console.goto(f"{server.url}/console/play?env=support-workflow")
    console.get_by_role("radio").nth(2).check()
    click(console, "button", "Start")
    assert console.get_by_role("heading", name="Your action").bounding_box()["y"] < 900


def test_a_live_run_says_when_the_server_does_not_answer(console, server, http, unique):
    answer(http, unique, "TKT-001", "HIGH")
    console.goto(f"{server.url}/console/run?run={unique}")
    console.evaluate("window.realFetch = fetch; window.fetch = () => Promise.reject(); 0")
    expect(console.locator("#status")).to_have_text("no answer from the server", timeout=15_000)
    console.evaluate("window.fetch = window.realFetch; 0")
    expect(console.locator("#status")).to_have_text("live", timeout=15_000)
