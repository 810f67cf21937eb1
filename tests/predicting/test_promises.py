"""Targets for one label, and whether next month's tickets keep the promise."""

import json

from tests.deciding.desk import printed
from tests.importing.exports import as_csv, upload
from tests.predicting.desk import HEADER, PROBLEMS, export, predicted, rows
from triage_server.repositories.reports.answers import Answer
from triage_server.services.reports.deciding.autonomy import label_figures, threshold_for
from triage_server.services.reports.deciding.marks import marked
from triage_server.services.reports.deciding.targets import LabelTarget


def test_a_labels_own_target_raises_the_threshold_until_its_tickets_are_safe():
    truths = ["Urgent"] * 16 + ["Normal"] * 184
    sureness = [0.5, 0.6, 0.7, 0.8, *[0.9] * 196]
    answers = [
        Answer(str(n), {"priority": "Normal" if n < 4 else truth}, {"priority": truth}, sure)
        for n, (truth, sure) in enumerate(zip(truths, sureness, strict=True))
    ]
    marks = marked(answers, ["priority"], {})
    assert threshold_for(marks, 0.95) == 0.5
    figures = label_figures(marks, marks, "priority", "Urgent", 0.99)
    assert (figures["tickets"], figures["wrong_alone"], figures["is_missed"]) == (16, 4, True)
    for target, threshold in ((0.75, 0.5), (0.875, 0.7), (1, 0.9)):
        assert threshold_for(marks, 0.95, [LabelTarget("priority", "Urgent", target)]) == threshold


def test_a_label_that_is_always_handed_over_is_in_the_report_and_in_predictions(
    server, shipped, tmp_path, unique
):
    flags = ("--dataset", shipped["dataset"], "--task", "MEDIUM", "--run", unique, "--json")
    evaluate = ("eval", "--agent", "nearest", *flags)
    misspelt = server.cli(*evaluate, "--hand-over", "Urgnet")
    assert "Did you mean 'Urgent'" in misspelt.stderr
    assert not server.sql("SELECT FROM analytics.episodes WHERE run = $1", unique)

    (task,) = printed(server.cli(*evaluate, "--hand-over", "priority=urgent"))["decision"]
    # Resuming it with no targets must not change what is shipped.
    assert printed(server.cli(*evaluate))["promise"]["targets"]["hand_over"] == [
        ["priority", "Urgent"]
    ]
    path = export(tmp_path, [row for row in rows(240) if row[1] >= "2025-01-21"])
    lines = predicted(server.cli("predict", unique, path)).values()
    urgent = [line["hand_over"] for line in lines if line["priority"] == "Urgent"]
    assert urgent == ["true"] * task["alone"]["held_back"] != []
    assert sum(line["hand_over"] == "false" for line in lines) == task["alone"]["handled"]

    revised = printed(server.cli("promise", unique, "--label-target", "Urgent:1", "--json"))
    assert revised["targets"]["labels"] == [{"field": "priority", "label": "Urgent", "target": 1}]
    lines = predicted(server.cli("predict", unique, path)).values()
    assert any(line["priority"] == "Urgent" and line["hand_over"] == "false" for line in lines)


def test_a_report_says_what_it_rests_on(server, shipped, tmp_path):
    shown = server.cli("report", shipped["run"], "-o", tmp_path / "report.html").stdout
    for text in (shown, (tmp_path / "report.html").read_text()):
        assert "split by date, with test from 2025-01-21 on" in text
        assert "test: too small to judge by" in text
    assert "tickets whose priority is &#39;Urgent&#39;" in text


def test_the_check_passes_a_month_like_the_last_and_fails_one_that_drifted(server, admin, new_desk):
    name = new_desk(server)
    flags = ("--dataset", name, "--task", "MEDIUM", "--run", name, "--target-accuracy", 0.9)
    assert server.cli("eval", "--agent", "linear", *flags).returncode == 0
    nothing_new = server.cli("check", name)
    assert nothing_new.returncode == 2 and "--append" in nothing_new.stderr

    # January's tickets come again, masked, and are not new for that.
    upload(admin, name, as_csv([HEADER, *rows(240), *rows(900, 2)]), append=True, redact=True)
    february = printed(server.cli("check", name, "--json"))
    assert (february["tickets"], february["broken"], february["new_labels"]) == (900, False, [])
    assert february["accuracy"] >= february["accuracy_of_all"] > 0.9
    assert february["training_again"]["helps"] is False

    drifted = [*PROBLEMS[1:], (PROBLEMS[0][0], "High", "Remote work")]
    upload(admin, name, as_csv([HEADER, *(march := rows(60, 3, drifted))]), append=True)
    failed = server.cli("check", name, "--json", "--no-retrain")
    found = json.loads(failed.stdout)
    assert failed.returncode == 1 and found["high"] > 0.9
    assert [each["broken"] for each in found["imports"]] == [False, True]
    moved = sum(row[-1] == "Remote work" for row in march)
    assert found["new_labels"] == [{"field": "category", "label": "Remote work", "tickets": moved}]
