"""Faults planted in a desk's tickets, and whether the checks find those and no others."""

import csv
import json
import random
import subprocess
import sys

import pytest

from tests.importing.exports import as_csv, upload
from triage_server.agents.text_classifier import LinearClassifier, TextFeatures
from triage_server.repositories.staged_ticket import text_key
from triage_server.services.datasets.quality import inspection

TOPICS = {
    "Printing": "toner tray jam paper scanner duplex",
    "Network": "vpn router wifi tunnel latency dns",
    "Access": "password badge locked login token reset",
}


def desk(count, seed=0):
    """Each as [text, category]. The text tells the category, and is like no other."""
    dice = random.Random(seed)
    rows = []
    for n in range(count):
        topic = list(TOPICS)[n % len(TOPICS)]
        noise = ["".join(dice.choices("abcdefghiklmnoprstu", k=7)) for _ in range(6)]
        rows.append([" ".join([*dice.sample(TOPICS[topic].split(), 3), *noise]), topic])
    return rows


def inspect(folder, priority=lambda: "", **splits):
    rows = [
        (text_key(text), f"{split}-{n}", text, split, priority(), category, "")
        for split, tickets in splits.items()
        for n, (text, category) in enumerate(tickets)
    ]
    with (folder / "spool").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(sorted(rows))
    return inspection.inspect(folder / "spool", lambda _: None)


def test_sound_data_has_no_findings(tmp_path):
    quality = inspect(tmp_path, train=desk(300), test=desk(385, seed=1))
    assert quality.findings == []
    assert quality.mislabelled["category"].accuracy == 1


def test_the_same_text_under_two_labels_is_found(tmp_path):
    train = desk(30)
    train += [[train[0][0].upper() + "!", "Access"]] * 2 + [train[1], [train[2][0], ""]]
    found = inspect(tmp_path, train=train).conflicts["category"]
    assert (found.texts, found.tickets, found.outvoted) == (1, 3, 1)
    assert found.worst[0].labels == {"Access": 2, "Printing": 1}


def test_near_duplicates_are_found_across_splits_only(tmp_path):
    train, validation, test = desk(90), desk(20, seed=1), desk(20, seed=2)
    train += [
        ["Job 4711 failed on host 12 at 09:30", "Network"],
        ["打印机卡纸了请帮忙看一下", "Printing"],
    ]
    test[:6] = [
        [f"RE: {train[0][0]} Thanks", "Printing"],
        [train[1][0][:30] + train[1][0][31:], "Network"],
        ["Job 98 failed on host 7 at 23:59", "Network"],
        ["打印机卡纸了请帮忙看一下。", "Printing"],
        [validation[0][0] + "s", "Printing"],
        [test[6][0] + "s", "Printing"],
    ]
    found = inspect(tmp_path, train=train, validation=validation, test=test).near_duplicates
    twins = ["train-0", "train-1", "train-90", "train-91", "validation-0"]
    assert {each.ticket.id: each.twin.id for each in found["test"].closest} == {
        f"test-{n}": twin for n, twin in enumerate(twins)
    }
    assert (found["test"].tickets, found["test"].checked, found["validation"].tickets) == (5, 20, 0)


def test_a_large_split_is_sampled_and_the_report_says_how_far(tmp_path, monkeypatch):
    monkeypatch.setattr(inspection, "_MOST_HELD_OUT", 10)
    quality = inspect(tmp_path, train=desk(40), test=desk(40))
    assert any("10 of 10 tickets checked" in finding for finding in quality.findings)


def test_rare_labels_and_small_splits_are_named(tmp_path):
    test = [*desk(95, seed=1), ["A first of its kind", "Legal"]]
    quality = inspect(tmp_path, train=desk(29), test=test)
    assert quality.rare_labels == {"category": {"Legal": 0, "Access": 9}}
    assert [(each.split, each.tickets, each.margin) for each in quality.small_splits] == [
        ("test", 96, 0.098)
    ]
    priorities = iter(["High"] * 12 + [""] * 400)
    (small,) = inspect(tmp_path, priorities.__next__, test=desk(400)).small_splits
    assert (small.field, small.tickets) == ("priority", 12)


def test_mislabelled_tickets_are_found_where_the_text_tells_the_label(tmp_path):
    train, dice = desk(300), random.Random(0)
    for n in (0, 30, 60):
        train[n][1] = "Network"
    found = inspect(tmp_path, lambda: dice.choice(["Low", "High"]), train=train).mislabelled
    assert {(each.ticket.id, each.likelier) for each in found["category"].likeliest} == {
        (f"train-{n}", "Printing") for n in (0, 30, 60)
    }
    assert (found["priority"].is_learnable, found["priority"].likeliest) == (False, [])


@pytest.mark.parametrize(
    "train",
    [
        [["?" * (n + 1), "ab"[n % 2]] for n in range(120)],
        [[text, "one"] for text, _ in desk(120)],
        [[text, text] for text, _ in desk(120)],
    ],
    ids=["no words", "one label", "no label twice"],
)
def test_data_that_nothing_can_be_learnt_from_accuses_no_ticket(tmp_path, train):
    found = inspect(tmp_path, train=train).mislabelled
    assert [each for each in found.values() if each.is_learnable or each.tickets] == []


def test_character_n_grams_read_a_misspelt_word():
    texts, labels = zip(*desk(60), strict=True)
    features = TextFeatures(characters=True)
    classifier = LinearClassifier().fit(features.learn(texts), labels)
    margins = classifier.margins(features.of(["passwort", "scaner", "routers"]))
    assert [classifier.labels[at] for at in margins.argmax(axis=1)] == [
        "Access",
        "Printing",
        "Network",
    ]


def test_a_version_keeps_its_report_and_one_without_can_get_it(server, admin, unique):
    rows = desk(150)
    rows[0][1] = "Access"
    export = as_csv([["text", "label"], *rows, [rows[1][0], "Access"]])
    quality, path = upload(admin, unique, export)["quality"], f"/api/v1/datasets/{unique}"
    assert quality["conflicts"]["category"]["texts"] == 1
    doubted = quality["mislabelled"]["category"]["likeliest"]
    assert {each["ticket"]["text"] for each in doubted} == {rows[0][0], rows[1][0]}
    assert admin.get(path).json()["quality"] == quality

    # As the release stored it.
    forget = "details = (details::jsonb - 'quality' - 'kept' - 'label_names')::json"
    server.sql(f"UPDATE datasets SET {forget} WHERE name = $1", unique)
    assert admin.get(path).json()["quality"] is None
    assert json.loads(server.cli("datasets", "check", unique, "--json").stdout) == quality
    assert admin.get(path).json()["quality"] == quality
    assert admin.post("/api/v1/datasets/builtin/check").status_code == 422


def test_the_server_loads_none_of_the_heavy_libraries():
    script = "import sys, triage_server.hosting.application\n"
    script += "print({'sklearn', 'scipy', 'babel'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
