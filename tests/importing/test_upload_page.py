"""The console's upload and dataset pages, in a real browser."""

import json

import pytest
from playwright.sync_api import expect

from harness.stack import ADMIN_TOKEN
from tests.importing.exports import as_csv, upload

MARKUP = "<img src=x onerror='window.ran = 1'>"

expect.set_options(timeout=30_000)


@pytest.fixture
def console(page, server):
    trouble = []
    page.on("pageerror", trouble.append)
    page.goto(f"{server.url}/console/upload")
    page.get_by_label("Admin token").fill(ADMIN_TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Upload an export")
    yield page
    assert trouble == []


def as_file(name, content):
    return {"name": name, "mimeType": "text/plain", "buffer": content.encode("cp1252")}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def preview(page, *files):
    page.get_by_label("File", exact=True).set_input_files([as_file(*file) for file in files])
    button(page, "Preview").click()


def test_a_file_with_no_labels_offers_no_import(console, unique):
    rows = [[f"Fault {n}", f"person{n}@example.com", ""] for n in range(12)]
    preview(console, (f"{unique}.csv", as_csv([["Subject", "Customer email", "Bin"], *rows])))
    alert, category = console.get_by_role("alert"), console.locator('[name="map.category"]')
    expect(alert).to_contain_text("no column holds labels")
    expect(alert).not_to_contain_text("--")
    expect(category).to_have_value("")
    expect(button(console, "Import")).to_have_count(0)

    category.select_option("Customer email")
    button(console, "Preview again").click()
    expect(alert).to_contain_text("12 different values in 12 rows")
    expect(button(console, "Import")).to_have_count(0)

    category.select_option("Bin")
    button(console, "Preview again").click()
    expect(console.get_by_text("there is nothing to import")).to_be_visible()
    expect(button(console, "Import")).to_have_count(0)


def test_a_second_file_is_its_own_dataset_unless_a_version_is_announced(console, admin, unique):
    name = console.get_by_label("Dataset name")
    name.fill(unique)
    preview(console, ("first.csv", "title,category\nOne,a\n"))
    console.locator('[name="map.category"]').select_option("")
    expect(button(console, "Import")).to_be_hidden()
    console.locator('[name="map.category"]').select_option("category")
    button(console, "Import").click()
    expect(console.get_by_role("link", name=f"version 1 of {unique}")).to_be_visible()

    preview(console, (f"{unique} b.csv", "title,category\nTwo,a\n"))
    expect(name).to_have_value(f"{unique}-b")
    expect(button(console, "Import")).to_be_visible()
    expect(console.get_by_text("exists already")).to_have_count(0)
    name.fill(unique)
    button(console, "Import").click()
    expect(console.get_by_text("Importing adds version 2")).to_be_visible()
    button(console, "Import").click()

    console.get_by_role("link", name=f"version 2 of {unique}").click()
    console.get_by_text("Delete", exact=True).click()
    button(console, "Delete version 2").click()
    expect(console.get_by_role("heading", level=1)).to_have_text("Datasets")
    versions = admin.get(f"/api/v1/datasets/{unique}").json()["versions"]
    assert [each["version"] for each in versions] == [1]


def test_an_error_opens_the_field_that_settles_it(console, unique):
    export = "title,priority,submitted_at\nCafé,Gold,01/02/2025\nThé,Tin,01/02/2025\n"
    preview(console, (f"{unique}.csv", export))

    def asked_for(label, cause):
        expect(console.get_by_role("alert")).to_contain_text(cause)
        expect(console.get_by_role("alert")).not_to_contain_text("--")
        expect(console.get_by_label(label)).to_be_focused()
        expect(console.get_by_label(label)).to_be_in_viewport()
        return console.get_by_label(label)

    asked_for("Encoding", "not UTF-8").fill("cp1252")
    console.keyboard.press("Enter")
    asked_for("Date order", "ambiguous").select_option("dmy")
    button(console, "Preview again").click()
    asked_for("Priorities, lowest first", "can't be known").fill("Tin,Gold")
    expect(console.locator("#mapping").get_by_label("Priorities, lowest first")).to_be_visible()
    expect(console.locator('[name="map.priority"]')).to_have_value("priority")
    console.keyboard.press("Enter")
    button(console, "Import").click()
    expect(console.get_by_text("Imported 2 tickets")).to_be_visible()

    console.get_by_label("File", exact=True).set_input_files(as_file("other.csv", "a"))
    for label in ("Encoding", "Date order", "Priorities, lowest first"):
        expect(console.get_by_label(label)).to_have_value("")


def test_pages_names_and_kept_columns_are_uploaded_together(console, unique):
    def page(number):
        ticket = {"subject": f"Fault {number}", "team": 360001, "site": "Lyon"}
        return f"{unique}-{number}.json", json.dumps({"tickets": [ticket]})

    preview(console, page(1), page(2))
    expect(console.get_by_text("has ids as labels")).to_be_visible()
    console.get_by_label("Names of teams").set_input_files(as_file("g.csv", "360001,Billing"))
    console.get_by_label("Further columns to keep").fill("site")
    console.get_by_label("Dataset name").fill(unique)
    button(console, "Import").click()
    expect(console.get_by_text("Imported 2 tickets")).to_be_visible()
    expect(console.get_by_role("rowheader", name="Billing")).to_be_visible()
    expect(console.locator(".tile").last).to_contain_text("site")
    expect(console.locator("#quality")).to_contain_text("too rare to learn")


def test_a_version_with_no_report_is_checked_from_its_page(console, server, admin, unique):
    upload(admin, unique, as_csv([["title", "category"], [MARKUP, "a"], [MARKUP, MARKUP]]))
    server.sql(
        "UPDATE datasets SET details = (details::jsonb - 'quality')::json WHERE name = $1", unique
    )
    console.set_viewport_size({"width": 360, "height": 700})
    console.goto(f"{server.url}/console/dataset?name={unique}")
    button(console, "Check this version").click()
    quality = console.locator("#quality")
    expect(quality).to_contain_text("1 text has conflicting labels")
    quality.get_by_text("The same text, another category").click()
    expect(quality.get_by_role("cell").first).to_contain_text(MARKUP)
    assert console.locator("main img").count() == 0
    assert console.evaluate("document.documentElement.scrollWidth") == 360
