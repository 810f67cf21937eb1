"""From a dataset to a report, on runs whose figures can be worked out by hand."""

import json
import re

import pytest
from playwright.sync_api import expect

from harness.stack import ADMIN_TOKEN
from tests.deciding.desk import printed, rows_of, upload_desk
from tests.importing.exports import as_csv
from tests.reports.runs import get, play

MARKUP = "<img src=x onerror='window.ran = 1'>"
# Software is never right. Network has 12 right of 18 given, and Hardware is always right.
F1 = {"Software": 0, "Network": 0.8, "Hardware": 1}
SENTENCE = "At 90% accuracy, it handles 75% alone."

expect.set_options(timeout=30_000)


def score_predictions(server, desk, folder, rows, *flags):
    (folder / "answers.csv").write_text(as_csv([["id", "prediction", "confidence"], *rows]))
    return server.cli("eval", "--dataset", desk, "--predictions", folder / "answers.csv", *flags)


@pytest.fixture(scope="module")
def mistaken(server, desk, tmp_path_factory):
    """The report of a run that takes Software for Network, and is unsure when it does."""
    rows = [
        [id_, *(("Network", 0.4) if truth == "Software" else (truth, 0.9))]
        for id_, _, _, truth, _ in rows_of("validation") + rows_of("test")
    ]
    flags = ("--calibrate", "--target-accuracy", 0.9, "--run", f"{desk} {MARKUP}", "--json")
    return printed(score_predictions(server, desk, tmp_path_factory.mktemp("p"), rows, *flags))


@pytest.fixture(scope="module")
def linear(server, desk):
    flags = ("--dataset", desk, "--agent", "linear", "--url", server.url, "--json")
    return printed(server.cli("eval", *flags, "--fail-under", 1, "--metric", "macro-f1"))


def test_a_task_that_grades_the_same_fields_is_not_played_twice(mistaken):
    assert (mistaken["scores"], mistaken["episodes"]) == ({"MEDIUM": 0.75}, 24)
    assert "as MEDIUM does" in mistaken["skipped_tasks"]["HARD"]


def test_the_command_and_sql_give_the_same_f1(mistaken, server):
    (field,) = mistaken["decision"][0]["fields"]
    assert {each["label"]: each["f1"] for each in field["by_label"]} == F1
    labels = server.sql("SELECT * FROM analytics.run_labels WHERE run = $1", mistaken["run"])
    assert {row["label"]: row["f1"] for row in labels} == F1
    (row,) = server.sql("SELECT * FROM analytics.run_fields WHERE run = $1", mistaken["run"])
    keys = ("accuracy", "macro_f1")
    in_sql = [row[prefix + key] for prefix in ("", "majority_") for key in keys]
    in_json = [each[key] for each in (field, field["majority"]) for key in keys]
    assert in_sql == pytest.approx(in_json) == [0.75, 0.6, 0.5, 2 / 9]


def test_the_share_handled_alone_and_the_slices(mistaken, server):
    (task,) = mistaken["decision"]
    assert task["alone"]["sentence"] == SENTENCE
    assert task["alone"]["validation_run"] == f"{mistaken['run']}-validation"
    assert task["cost"]["per_thousand"] is None
    assert {
        each["by"]: {row["value"]: (row["tickets"], row["accuracy"]) for row in each["rows"]}
        for each in task["slices"]
    } == {
        "month": {"2025-01": (12, 0.75), "2025-02": (12, 0.75)},
        "Region": {"North": (8, 0.75), "South": (16, 0.75)},
        "category": {"Network": (12, 1), "Hardware": (6, 1), "Software": (6, 0)},
    }
    (row,) = server.sql(
        "SELECT * FROM analytics.run_answers WHERE run = $1 AND ticket_id = 'INC303'",
        mistaken["run"],
    )
    assert (row["confidence"], row["month"], row["correct"]) == (0.4, "2025-01", False)
    assert json.loads(row["kept"]) == {"Region": "North"}


def test_linear_learns_from_train_and_chooses_its_threshold_on_validation(linear):
    assert (linear["mean_score"], linear["plan"]["training"]["tickets"]) == (1, 24)
    alone = linear["decision"][0]["alone"]
    assert (alone["method"], alone["chosen_from"]) == ("validation", 24)
    assert alone["share"] > 0.5


def test_majority_scores_the_floor_and_a_gate_fails_it(server, desk):
    flags = ("--agent", "majority", "--fail-under", 0.6, "--slice", "region")
    done = server.cli("eval", "--dataset", desk, *flags)
    assert done.returncode == 1 and "The mean score is 0.5, under 0.6." in done.stderr
    assert re.search(r"category +0.500 +0.500 +0.222 +0.222 +2", done.stdout)
    assert re.search(r"Region: North +8 +0.500", done.stdout)


def test_compare_fails_on_a_regression_or_a_failed_run(server, desk, linear, mistaken, tmp_path):
    def compare(a, b):
        return server.cli("compare", a, b, "--fail-on-regression")

    assert compare(mistaken["run"], linear["run"]).returncode == 0
    worse = compare(linear["run"], mistaken["run"])
    assert worse.returncode == 1 and "B is worse overall, by 0.250." in worse.stderr

    rows = [[id_, truth, 1] for id_, _, _, truth, _ in rows_of("test")[1:]]
    partial = score_predictions(server, desk, tmp_path, rows, "--run", f"{desk}-partial")
    assert partial.stdout == "" and "no row for ticket INC300" in partial.stderr
    failed = compare(mistaken["run"], f"{desk}-partial")
    assert failed.returncode == 1 and f"Warning: Run '{desk}-partial' failed" in failed.stderr


@pytest.mark.parametrize(
    ("step", "confidence", "handed_over"),
    [
        ({"priority": "HIGH", "confidence": 0.25}, 0.25, False),
        ({"completion": '{"priority": "HIGH", "hand_over": true}', "confidence": 1e-7}, 1e-7, True),
        ({"action": {"priority": "HIGH", "confidence": 0.5}}, 0.5, False),
        ({"priority": "HIGH", "confidence": 85}, None, False),
        ({"priority": "HIGH", "confidence": "high", "hand_over": [1]}, None, False),
    ],
)
def test_any_client_may_give_a_confidence_which_changes_no_reward(
    server, http, unique, step, confidence, handed_over
):
    play(http, unique, step, ticket_id="TKT-001", profile="strict")
    (row,) = server.sql(
        "SELECT confidence, handed_over, score FROM analytics.run_answers "
        "JOIN analytics.episodes e USING (episode_id) WHERE e.run = $1 AND asked",
        unique,
    )
    assert tuple(row.values()) == (confidence, handed_over, 1)


def test_only_the_admin_gets_the_figures(http, admin, mistaken):
    assert http.get("/api/v1/runs/decision", params={"run": mistaken["run"]}).status_code == 401
    assert get(admin, "runs/decision", run=mistaken["run"])["tasks"][0]["accuracy"] == 0.75


def test_a_report_is_one_file_with_no_ticket_text(server, linear, mistaken, page, tmp_path):
    file = tmp_path / "report.html"
    command = ("report", mistaken["run"], linear["run"], "--target-accuracy", 0.9, "-o", file)
    assert server.cli(*command).returncode == 0
    assert not re.search(f"at desk|INC3|{ADMIN_TOKEN}|<script|<img", file.read_text())
    asked = []
    page.on("request", lambda sent: asked.append(sent.url))
    page.goto(file.as_uri())
    expect(page.locator(".legend")).to_contain_text(SENTENCE)
    assert page.locator("th b").all_inner_texts() == [linear["run"], mistaken["run"]]
    assert asked == [file.as_uri()]

    assert server.cli(*command, "--with-text").returncode == 0
    assert "The payroll report crashes at desk 303" in file.read_text()


@pytest.fixture
def console(page, server):
    page.goto(f"{server.url}/console/sign-in")
    page.get_by_label("Admin token").fill(ADMIN_TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Runs")
    return page


def test_the_console_leads_from_a_run_to_the_file(console, linear, mistaken):
    console.get_by_role("link", name=mistaken["run"], exact=True).click()
    expect(console.get_by_text("macro-F1 0.600")).to_be_visible()
    console.get_by_role("link", name="Slices, hand-over and cost").click()
    console.get_by_label("Add a run").fill(linear["run"])
    console.get_by_label("Target accuracy").fill("0.9")
    console.get_by_role("button", name="Show").click()
    expect(console.locator(".legend")).to_contain_text(SENTENCE)
    assert console.evaluate("window.ran") is None
    with console.expect_download() as download:
        console.get_by_role("button", name="Download").click()
    sent = download.value.path().read_text()
    assert linear["run"] in sent and "at desk" not in sent


def test_a_policy_is_edited_in_the_console(console, server, admin, unique):
    upload_desk(admin, unique)
    console.goto(f"{server.url}/console/dataset?name={unique}")
    console.get_by_role("link", name="Draft a policy").click()
    box, save = console.get_by_role("textbox"), console.get_by_role("button", name="Save")
    expect(box).to_have_value(re.compile("Often mentions"))
    box.fill('[category]\nNetwrok = "Cables"')
    save.click()
    expect(console.get_by_role("alert")).to_contain_text('Did you mean "Network"?')
    expect(box).to_have_value(re.compile("Netwrok"))
    box.fill(f'policy = "{MARKUP}"')
    save.click()
    console.get_by_text("The policy that agents are shown").click()
    expect(console.get_by_text(MARKUP)).to_be_visible()
