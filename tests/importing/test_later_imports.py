"""How a dataset is split, and what it remembers from one import to the next."""

import json

import pytest

from tests.importing.exports import as_csv, tickets_of, upload

HEADER = ["Number", "Short description", "Opened", "Assignment group", "Caller", "Region"]


def month(number, count=10, text="Ticket {id} from ann{id}@example.com"):
    return [
        [
            *(id_ := f"INC{number}{n:02}", text.format(id=id_)),
            *(f"2025-{number:02}-{1 + n:02} 09:00:00", "AB"[n % 2], "Ann Quill", "North"),
        ]
        for n in range(count)
    ]


def export(*months, without=()):
    kept = [at for at, name in enumerate(HEADER) if name not in without]
    return as_csv([[row[at] for at in kept] for rows in ([HEADER], *months) for row in rows])


def splits(admin, name):
    return {t["answer"]["source_id"]: t["split"] for t in tickets_of(admin, name)}


def test_a_date_split_goes_by_date_whatever_came_up_before(admin, unique):
    rows = [month(1), month(2, 4), month(3, 6, "Password reset")]
    rows[0].append(["INC199", "Password reset", "2025-01-25", "A", "", ""])
    report = upload(admin, unique, export(*rows), test_from="2025-02-01")
    assert report["splits"] == {"train": 11, "test": 10}
    assert "6 tickets outside the train split repeat" in " ".join(report["warnings"])
    assert "test: 6 of 10 tickets are one text" in " ".join(report["quality"]["findings"])


def test_a_new_dataset_with_dates_is_split_by_date_and_loses_no_undated_ticket(admin, unique):
    undated = [["INC999", "It has no date", "", "A", "", ""]]
    report = upload(admin, unique, export(month(1), undated))
    assert (report["split_by"], report["skipped"]) == ("date", 0)
    held_out = {id_: split for id_, split in splits(admin, unique).items() if split != "train"}
    assert held_out == {"INC108": "validation", "INC109": "test"}


@pytest.mark.parametrize("day", ["", "2025-01-01"])
def test_dates_that_order_nothing_leave_the_split_to_the_hash(admin, unique, day):
    rows = [[*row[:2], day, *row[3:]] for row in month(1, 28)]
    assert upload(admin, unique, export(rows))["split_by"] == "hash"


def test_no_ticket_moves_and_train_stays_the_oldest_as_an_export_grows(admin, unique):
    known = {}
    for months in ((2,), (2, 3), (1, 2, 3, 4), (5,), (2, 5)):
        upload(admin, unique, export(*map(month, months)))
        now = splits(admin, unique)
        assert {id_: known.get(id_, split) for id_, split in now.items()} == now
        if months != (2, 5):
            order = [["train", "validation", "test"].index(now[id_]) for id_ in sorted(now)]
            assert order == sorted(order)
            assert set(order) == {0, 1, 2}
        known |= now


@pytest.mark.parametrize("without", [("Opened",), ("Opened", "Number")])
def test_redacting_later_moves_no_ticket_of_a_hash_split(admin, unique, without):
    def by_text():
        return {t["title"].split()[1]: t["split"] for t in tickets_of(admin, unique)}

    content = export(month(1, 28), month(2, 28), without=without)
    upload(admin, unique, content)
    before = by_text()
    assert upload(admin, unique, content, redact=True)["status"] == "created"
    assert by_text() == before


def test_an_edited_ticket_keeps_its_split(admin, unique):
    upload(admin, unique, export(month(1, 28)), split_by="hash")
    before = splits(admin, unique)
    upload(admin, unique, export(month(1, 28, "Edited: {id}")))
    assert splits(admin, unique) == before


def test_only_a_new_rule_moves_tickets_and_it_says_how_many(admin, unique):
    upload(admin, unique, export(month(1)))
    report = upload(admin, unique, export(month(1), month(2)), test_from="2025-02-01")
    assert report["splits"] == {"train": 10, "test": 10}
    assert "moves 2 tickets" in " ".join(report["warnings"])
    assert upload(admin, unique, export(month(1), month(2)))["status"] == "unchanged"


def test_a_dataset_is_imported_as_before_until_a_flag_says_otherwise(
    server, admin, unique, tmp_path
):
    def run(number, *flags):
        (tmp_path / "month.csv").write_text(export(month(number)))
        done = server.cli("import", tmp_path / "month.csv", "--name", unique, *flags)
        assert done.returncode == 0, done.stderr
        return done.stdout, json.dumps(tickets_of(admin, unique))

    run(1, "--redact", "--split-by", "date", "--map", "user_name=", "--keep", "Region")
    said, stored = run(2)
    assert "--map user_name= --keep Region --split-by date --redact" in said
    assert [word for word in ("@", "Quill", "North") if word in stored] == ["North"]
    assert splits(admin, unique)["INC209"] == "test"
    _, stored = run(3, "--no-redact", "--map", "user_name=Caller", "--keep", "")
    assert [word for word in ("@", "Quill", "North") if word in stored] == ["@", "Quill"]


def test_redaction_is_remembered_by_an_import_that_changed_nothing(admin, unique):
    clean = export(month(1, text="Ticket {id}"))
    upload(admin, unique, clean)
    assert upload(admin, unique, clean, redact=True)["status"] == "unchanged"
    upload(admin, unique, export(month(2)))
    assert "@" not in json.dumps(tickets_of(admin, unique))


def test_redaction_outlives_a_policy_and_the_deletion_of_its_version(admin, unique):
    upload(admin, unique, export(month(1)))
    upload(admin, unique, export(month(1)), redact=True)
    path = f"/api/v1/datasets/{unique}"
    assert admin.put(f"{path}/policy?version=1", content='policy = "x"').status_code == 409
    admin.put(f"{path}/policy", content='policy = "x"').raise_for_status()
    assert upload(admin, unique, export(month(2)), dry_run=True)["remembered"] == ["--redact"]
    for version in (2, 3):
        admin.delete(path, params={"version": version}).raise_for_status()
    upload(admin, unique, export(month(2)))
    assert "@" not in json.dumps(tickets_of(admin, unique))


def test_the_splits_that_are_carried_over_are_redacted_too(admin, unique):
    upload(admin, unique, export(month(1)), split="train")
    upload(admin, unique, export(month(2)), split="test", redact=True)
    tickets = tickets_of(admin, unique)
    assert (len(tickets), "@" in json.dumps(tickets)) == (20, False)
    assert upload(admin, unique, export(month(1)), split="train")["status"] == "unchanged"


def test_a_training_file_is_held_out_as_before(admin, unique):
    first = upload(admin, unique, export(month(1, 28)), split="train", hold_out=30)
    upload(admin, unique, export(month(2)), split="test")
    again = upload(admin, unique, export(month(1, 28)), split="train")
    assert again["splits"] == first["splits"] | {"test": 10}


def test_a_remembered_column_that_a_file_lacks_is_named(admin, unique):
    upload(admin, unique, export(month(1)), keep="Region")
    report = upload(admin, unique, export(month(2), without=["Region"]))
    assert "an earlier --keep Region" in " ".join(report["warnings"])


def test_a_list_of_tasks_keeps_its_version(admin, unique):
    def versions(**query):
        listed = admin.post("/it-triage/tasks", json={"dataset": unique, "task": "MEDIUM"} | query)
        return [task["dataset_version"] for task in listed.json()["tasks"]]

    for count in (2, 3):
        upload(admin, unique, export(month(1, count)), split="train")
    assert (versions(), versions(dataset_version=1)) == ([2] * 3, [1] * 2)
