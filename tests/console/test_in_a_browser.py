import re

import pytest
from playwright.sync_api import expect

from tests.console.browsing import click
from tests.reports.runs import answer, get, play
from triage_server.installed.registry import ENVIRONMENTS

MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"

pytestmark = pytest.mark.usefixtures("nothing_fails_or_leaves_the_server")


def test_the_admin_finds_a_failed_episode_and_reads_its_truth(console, http, unique):
    run = f"team/{unique} ünï"
    answer(http, run, "TKT-001", "HIGH")
    play(http, run, {"completion": 'Not urgent: {"priority": "LOW"}'}, ticket_id="TKT-010")
    console.reload()
    click(console, "link", run)
    console.get_by_role("link", name="CRITICAL answered as LOW").click()
    expect(console.locator("td.main")).to_have_count(1)
    console.locator("td.main a").click()
    expect(console.locator(".truth tbody tr").first).to_have_text(re.compile(r"LOW\s+CRITICAL"))
    expect(console.get_by_text("Not urgent:")).to_be_visible()

    click(console, "link", "Episodes")
    console.get_by_label("Run", exact=True).fill(run)
    console.get_by_label("Score from").fill("0.9")
    click(console, "button", "Filter")
    expect(console.locator("td.main")).to_have_text([re.compile("TKT-001")])


def test_a_live_run_updates_and_its_curve_is_walked_by_keyboard(console, server, http, unique):
    answer(http, unique, "TKT-001", "HIGH")
    console.goto(f"{server.url}/console/run?run={unique}")
    answer(http, unique, "TKT-010", "LOW")
    expect(console.locator(".curve a")).to_have_count(2)
    console.locator(".curve a").first.focus()
    console.keyboard.press("ArrowRight")
    console.keyboard.press("Enter")
    expect(console.locator("td.main")).to_have_text([re.compile("TKT-010")])


def test_a_run_is_downloaded_and_compared(console, server, http, unique):
    answer(http, f"{unique}-a", "TKT-010", "LOW")
    answer(http, f"{unique}-b", "TKT-010", "CRITICAL")
    console.goto(f"{server.url}/console/run?run={unique}-b")
    console.get_by_text("Export", exact=True).click()
    with console.expect_download() as download:
        click(console, "link", "Steps as CSV")
    assert "TKT-010" in download.value.path().read_text()
    click(console.get_by_role("main"), "link", "Compare")
    console.get_by_label("Run A").fill(f"{unique}-a")
    click(console, "button", "Compare")
    expect(console.locator(".tile").first).to_contain_text("+1.000")


def test_a_stranger_plays_an_episode_to_its_score(page, server):
    page.goto(f"{server.url}/console")
    page.get_by_role("link", name="Play it-triage").click()
    page.get_by_label("Ticket", exact=True).fill("TKT-010")
    click(page, "button", "Start")
    page.get_by_label("Priority").select_option("CRITICAL")
    click(page, "button", "Submit")
    expect(page.locator("output")).to_have_text("1.000")


@pytest.mark.parametrize(
    "name", [name for name, each in ENVIRONMENTS.items() if not each.presentation.conversational]
)
def test_each_environments_form_sends_its_example_action(page, server, admin, name):
    action = ENVIRONMENTS[name].presentation.example_action
    page.goto(f"{server.url}/console/play?env={name}")
    page.get_by_role("radio").nth(2).check()
    click(page, "button", "Start")
    for field, value in action.items():
        control = page.locator(f'[name="action.{field}"]')
        if control.evaluate("control => control.tagName") == "SELECT":
            control.select_option(value)
        else:
            control.fill(", ".join(value) if isinstance(value, list) else str(value))
    click(page, "button", "Submit")
    expect(page.get_by_role("heading", name="Step 1")).to_be_visible()
    assert get(admin, f"episodes/{page.url.rpartition('/')[2]}")["steps"][0]["action"] == action


def test_an_upload_is_previewed_remapped_imported_and_deleted(console, admin, unique, tmp_path):
    file = tmp_path / f"{unique}.csv"
    file.write_text("text,label,Desk\nMy card is lost,cards,Fraud\nNo refund yet,refunds,Billing\n")
    click(console, "link", "Datasets")
    click(console, "link", "Upload an export")
    console.get_by_label("File", exact=True).set_input_files(file)
    click(console, "button", "Preview")
    expect(console.locator('[name="map.description"]')).to_have_value("text")
    assert admin.get(f"/api/v1/datasets/{unique}").status_code == 404

    console.locator('[name="map.title"]').select_option("label")
    click(console, "button", "Import")
    expect(console.get_by_role("alert")).to_contain_text("holds an answer")
    console.locator('[name="map.title"]').select_option("")
    console.locator('[name="map.assigned_team"]').select_option("Desk")
    click(console, "button", "Import")
    click(console, "link", f"version 1 of {unique}")
    expect(console.get_by_role("heading", name="My card is lost")).to_be_visible()
    assert get(admin, f"datasets/{unique}")["label_counts"]["assigned_team"]["Fraud"] == 1

    console.get_by_text("Delete", exact=True).click()
    click(console, "button", "Delete the dataset")
    expect(console.get_by_role("heading", level=1)).to_have_text("Datasets")
    assert admin.get(f"/api/v1/datasets/{unique}").status_code == 404


def test_a_warning_that_a_change_brings_comes_before_the_import(console, admin, unique, tmp_path):
    file = tmp_path / f"{unique}.csv"
    file.write_text("text,label,Desk\nMy card is lost,cards,360001\nNo refund yet,refunds,360002\n")
    click(console, "link", "Datasets")
    click(console, "link", "Upload an export")
    console.get_by_label("File", exact=True).set_input_files(file)
    click(console, "button", "Preview")
    console.locator('[name="map.assigned_team"]').select_option("Desk")
    click(console, "button", "Import")
    expect(console.get_by_text("Nothing is imported yet")).to_be_in_viewport()
    expect(console.locator("[data-caution]")).to_contain_text("360001")
    assert admin.get(f"/api/v1/datasets/{unique}").status_code == 404
    click(console, "button", "Import")
    expect(console.get_by_role("link", name=f"version 1 of {unique}")).to_be_in_viewport()


def test_a_long_run_name_leaves_the_scores_in_view(console, server, unique):
    run = unique + "w" * 150
    server.cli("eval", "--run", run, "--episodes", 3).check_returncode()
    console.set_viewport_size({"width": 390, "height": 1200})
    console.goto(f"{server.url}/console/decision?run={run}")
    score = console.get_by_role("row", name=run).first.locator("td b").first
    expect(score).to_be_in_viewport(ratio=1)
    assert console.evaluate("document.documentElement.scrollWidth") == 390


def test_markup_stays_text_and_long_text_fits_a_phone(console, server, admin, unique):
    run = f"{MARKUP}{unique}{'w' * 100}"
    export = f"title,category\n{MARKUP},{MARKUP}\n"
    admin.post("/api/v1/datasets", params={"name": unique}, content=export).raise_for_status()
    episode = play(admin, run, {"completion": MARKUP + "w" * 500}, dataset=unique, task="MEDIUM")
    console.set_viewport_size({"width": 360, "height": 700})
    console.goto(f"{server.url}/console?text={unique}")
    report = console.locator("td.main a").get_attribute("href")
    for path in (
        *("/console", report, "/console/episodes", f"/console/episodes/{episode}"),
        *(f"/console/play/{episode}", f"/console/dataset?name={unique}"),
    ):
        console.goto(server.url + path)
        expect(console.get_by_role("main")).to_contain_text(MARKUP)
        assert console.locator("main script, main img").count() == 0, path
        assert console.evaluate("window.ran") is None, path
        assert console.evaluate("document.documentElement.scrollWidth") == 360, path


def test_a_matrix_of_77_labels_names_each_and_lists_the_mistakes(console, server, admin, unique):
    rows = [f"Question {number},label_{number:02}" for number in range(77)]
    options = {"name": unique, "split": "train"}
    admin.post("/api/v1/datasets", params=options, content="\n".join(["title,category", *rows]))
    for seed in range(77):
        play(admin, unique, {"category": "label_00"}, dataset=unique, task="MEDIUM", seed=seed)
    console.goto(f"{server.url}/console/run?run={unique}")
    expect(console.locator(".matrix > text")).to_have_count(2 * 77)
    assert console.locator(".matrix > text").first.bounding_box()["height"] >= 10
    expect(console.locator(".confusion tbody tr")).to_have_count(12)


def test_the_theme_follows_the_system_until_one_is_chosen(page, server):
    background = "getComputedStyle(document.body).backgroundColor"
    page.goto(f"{server.url}/console/play")
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    click(page, "button", "Switch between light and dark")
    page.reload()
    assert page.evaluate(background) == light
