"""Imports through a real server, and what can then be played."""

import http.client
import io
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import openpyxl
import pytest

from harness.stack import ADMIN, ADMIN_TOKEN
from tests.console.test_access import Visitor
from tests.importing.exports import HEADER, as_csv, desk_csv, desk_rows, tickets_of, upload
from triage_server.inputs.limits import MAX_BODY_BYTES, MAX_IMPORT_BYTES

DATASETS = "/api/v1/datasets"


def reset(client, dataset, **body):
    return client.post("/api/v1/reset", json={"dataset": dataset} | body).raise_for_status().json()


def step(client, **action):
    return client.post("/api/v1/step", json=action).raise_for_status().json()


def simple(*rows, header=("description", "category")):
    return as_csv([header, *rows])


def test_an_export_is_played_with_its_own_labels(admin, http, unique):
    report = upload(admin, unique, desk_csv(30))
    assert (report["imported"], report["skipped"], report["vendor"]) == (30, 0, "ServiceNow")
    seen = reset(http, unique, task="MEDIUM", ticket_id="INC0000")
    assert seen["action_schema"]["valid_priorities"] == ["4 - Low", "2 - High", "1 - Critical"]
    assert (seen["user_name"], seen["submitted_at"]) == ("Zoë", "2025-01-01T09:00:00")
    assert (
        step(http, priority="2 - high", category="Network", assigned_team="NetOps")["reward"] == 1
    )


def test_hard_shows_other_training_tickets_and_nothing_of_its_own_end(admin, http, unique):
    rows = desk_rows(45)
    rows += [[f"DUP{n}", *row[1:3], row[3].upper() + "!", *row[4:]] for n, row in enumerate(rows)]
    upload(admin, unique, as_csv([HEADER, *rows]))
    tickets = {ticket["id"]: ticket for ticket in tickets_of(admin, unique)}
    assert {ticket["split"] for ticket in tickets.values()} == {"train", "validation", "test"}
    for n in range(45):
        ticket = tickets[f"INC{n:04}"]
        assert ticket["split"] == tickets[f"DUP{n}"]["split"]
        seen = reset(http, unique, task="HARD", ticket_id=ticket["id"], prompt=True)
        for secret in (f"J{n}X", "Agent Quill", "15:00"):
            assert secret not in json.dumps(seen)
        shown = [tickets[each["ticket_id"]] for each in seen["similar_tickets"]]
        assert [(each["split"], each["title"]) for each in shown] == [
            ("train", ticket["title"])
        ] * 4
    truth = ticket["answer"]
    answers = {"resolution_suggestion": truth["resolution"], "estimated_resolution_hours": 6}
    answers |= {"similar_ticket_ids": truth["similar_ticket_ids"]}
    assert step(http, **ticket["labels"], **answers)["reward"] == 1
    assert (
        http.get("/api/v1/state").json()["observation"]["similar_tickets"]
        == seen["similar_tickets"]
    )


def test_a_similar_ticket_filed_otherwise_is_a_decoy(admin, unique):
    rows = [["1", "Laptop fan", "Hardware", "Oiled"], ["2", "Laptop hinge", "Hardware", "Glued"]]
    rows += [["3", "Laptop licence", "Software", "Renewed"], ["4", "Badge", "Access", "Reissued"]]
    header = ("id", "description", "category", "resolution")
    upload(admin, unique, simple(*rows, header=header), split="train")
    tickets = {ticket["id"]: ticket for ticket in tickets_of(admin, unique)}
    assert {each["ticket_id"] for each in tickets["1"]["context"]["similar_tickets"]} == {"2", "3"}
    assert tickets["1"]["answer"]["similar_ticket_ids"] == ["2"]
    assert tickets["4"]["tier"] == "category+resolution_suggestion"


def test_a_task_plays_only_the_tickets_that_it_can_grade(admin, http, unique):
    rows = [["both", "a", "High"], ["category only", "b", ""], ["priority only", "", "Low"]]
    export = simple(*rows, header=("description", "category", "priority"))
    upload(admin, unique, export, split="train")
    played = {reset(http, unique, task="EASY", seed=n)["ticket_description"] for n in range(6)}
    assert played == {"both", "priority only"}


def test_the_order_of_rows_changes_nothing_and_more_rows_move_none(admin, unique):
    upload(admin, unique, desk_csv(40))
    upload(admin, f"{unique}-back", as_csv([HEADER, *desk_rows(40)[::-1]]))
    before = tickets_of(admin, unique)
    assert tickets_of(admin, f"{unique}-back") == before
    upload(admin, unique, desk_csv(80))
    after = {ticket["id"]: ticket["split"] for ticket in tickets_of(admin, unique)}
    assert all(after[ticket["id"]] == ticket["split"] for ticket in before)


@pytest.mark.parametrize("first_column", ["id", "unused"])
def test_a_file_sorted_by_label_gives_nothing_away(admin, unique, first_column):
    rows = [[n, f"message {n // 2}", "ab"[n // 50]] for n in range(100)]
    export = simple(*rows, header=(first_column, "description", "category"))
    report = upload(admin, unique, export, split="test")
    assert report["imported"] == 100
    assert len(report["warnings"]) == (first_column == "id")
    in_position = tickets_of(admin, unique)
    for tickets in (in_position, sorted(in_position, key=lambda t: (len(t["id"]), t["id"]))):
        assert sum(one["labels"] != other["labels"] for one, other in pairwise(tickets)) > 15


def test_a_split_by_date_tests_on_the_newest(admin, unique):
    rows = desk_rows(20)
    rows.append(["LATE", "2025-06-01 09:00:00", *rows[0][2:9], "", ""])
    export = as_csv([HEADER, *rows, ["UNDATED", "", *rows[1][2:]]])
    report = upload(admin, unique, export, split_by="date")
    assert report["splits"] == {"train": 17, "validation": 2, "test": 2}
    assert report["skipped_rows"] == [{"row": 23, "reason": "It has no date to split by."}]
    assert {t["id"] for t in tickets_of(admin, unique, split="test")} == {"INC0019", "LATE"}
    assert upload(admin, unique, export, test_from="2025-01-16")["splits"] == {
        "train": 15,
        "test": 6,
    }


def test_versions(admin, http, unique):
    def outcome(content, split):
        report = upload(admin, unique, content, split=split)
        return report["status"], report["version"]

    rows = desk_rows(12)
    train, test = as_csv([HEADER, *rows[:9]]), as_csv([HEADER, *rows[9:]])
    assert outcome(train, "train") == ("created", 1)
    assert outcome(test, "test") == ("created", 2)
    assert outcome(train.replace("\n", "\r\n"), "train") == ("unchanged", 2)
    assert outcome(test, "test") == ("unchanged", 2)
    reset(http, unique, task="EASY", ticket_id="INC0000")
    assert outcome(train.replace("2 - High", "3 - Moderate"), "train") == ("created", 3)
    assert step(http, priority="2 - High")["reward"] == 1
    assert http.get("/api/v1/state").json()["dataset_version"] == 2
    assert outcome(train, "train") == ("created", 4)
    assert tickets_of(admin, unique) == tickets_of(admin, unique, version=2)


def test_two_splits_imported_at_once_both_land_though_their_ids_clash(admin, unique):
    def add(split):
        export = simple(["1", f"for {split}", "a"], header=("id", "description", "category"))
        return upload(admin, unique, export, split=split)["version"]

    with ThreadPoolExecutor() as threads:
        assert sorted(threads.map(add, ["train", "test"])) == [1, 2]
    assert [ticket["answer"] for ticket in tickets_of(admin, unique)] == [{"source_id": "1"}] * 2


def test_a_label_keeps_its_commonest_spelling(admin, unique):
    export = simple(["a", "VPN"], ["b", "vpn."], ["c", " VPN"], ["d", "lost_card?"])
    assert upload(admin, unique, export)["label_counts"] == {
        "category": {"lost_card?": 1, "VPN": 3}
    }
    assert {t["labels"]["category"] for t in tickets_of(admin, unique)} == {"VPN", "lost_card?"}


def test_an_unknown_order_stores_nothing_and_is_asked_for_once(admin, unique):
    export = simple(["a", "Gold"], ["b", "Tin"], header=("description", "priority"))
    assert upload(admin, unique, export, 422)["field"] == "priority_order"
    assert admin.get(f"{DATASETS}/{unique}").status_code == 404
    upload(admin, unique, export, priority_order="Tin, Gold")
    assert list(upload(admin, unique, export + "c,Tin\n")["label_counts"]["priority"]) == [
        "Tin",
        "Gold",
    ]


def test_hours_that_a_constant_would_win_are_not_graded(admin, http, unique):
    def export(hours):
        rows = [[f"Fault {each} {n}", "a", each] for n, each in enumerate(hours)]
        return simple(*rows, header=("description", "category", "hours"))

    def graded():
        return reset(http, unique, task="HARD")["action_schema"]["required_fields"]

    (warning,) = upload(admin, unique, export([0.5] * 9 + [30] * 3), split="train")["warnings"]
    assert "right for 9 of the 12" in warning
    assert graded() == ["category"]
    assert upload(admin, unique, export(range(5, 300, 30)), split="test")["warnings"] == []
    assert graded() == ["category", "estimated_resolution_hours"]


def test_kept_columns_are_stored_and_never_shown(server, admin, http, unique):
    header = ("description", "category", "submitted_at", "Sales region", "Contact")
    rows = [["one", "a", "2025-03-14", "Zanzibar", "ann@example.com"], ["two", "a", "", "", "-"]]
    options = {"keep": ["sales_region", "Contact"], "redact": True, "split": "train"}
    assert upload(admin, unique, simple(*rows, header=header), **options)["kept"] == [*header[3:]]
    upload(admin, unique, simple(["three", "a"]), split="test")
    assert admin.get(f"{DATASETS}/{unique}").json()["kept"] == [*header[3:]]
    stored = server.sql(
        "SELECT body, answer -> 'kept' ->> 'Sales region' AS region, "
        "answer -> 'kept' ->> 'Contact' AS contact, left(context ->> 'submitted_at', 7) AS month "
        "FROM tickets JOIN datasets ON datasets.id = dataset_id "
        "WHERE name = $1 AND version = 2 ORDER BY body",
        unique,
    )
    assert [tuple(row.values()) for row in stored] == [
        ("one", "Zanzibar", "[email]", "2025-03"),
        ("three", None, None, ""),
        ("two", None, None, ""),
    ]
    for seed in range(2):
        seen = [reset(http, unique, task="HARD", seed=seed, prompt=True), step(http, category="b")]
        seen += [http.get(path).json() for path in ("/api/v1/state", "/state")]
        assert "Zanzibar" not in json.dumps(seen)


def test_ids_get_names_from_a_file_and_keep_them_in_later_imports(admin, unique):
    def page(*groups):
        tickets = [{"subject": f"For {group}", "team": group} for group in groups]
        return json.dumps({"tickets": tickets})

    def send(*parts, status=200):
        reply = admin.post(DATASETS, params={"name": unique}, files=parts)
        assert reply.status_code == status, reply.text
        return reply.json()

    pages = [("file", ("1.json", page(360001, 360002))), ("file", ("2.json", page(360003)))]
    report = send(*pages)
    assert report["unnamed"] == ["assigned_team"]
    assert "3, such as '360001'" in report["warnings"][0]
    report = send(*pages, ("names.team", ("groups.csv", "360001,Billing\n360002,Billing\n")))
    assert report["label_counts"] == {"assigned_team": {"360003": 1, "Billing": 2}}
    assert "1, such as '360003'" in report["warnings"][0]
    report = upload(admin, unique, page(360002))
    assert (report["label_counts"], report["warnings"]) == ({"assigned_team": {"Billing": 1}}, [])
    assert "has a part 'export'" in send(("export", ("1.json", "{}")), status=422)["detail"]
    assert send(("names", ("groups.csv", "1,a")), status=422)["field"] == "file"


def test_a_form_that_was_cut_short_imports_nothing(admin, unique):
    body = '--x\r\nContent-Disposition: form-data; name="file"\r\n\r\ntitle,category\na,b\n'
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    reply = admin.post(DATASETS, params={"name": unique}, content=body, headers=headers)
    assert (reply.status_code, admin.get(f"{DATASETS}/{unique}").status_code) == (400, 404)


def test_a_dry_run_reports_what_the_import_then_does(admin, unique):
    export = desk_csv(12) + "INC9999,,,,,4 - Low\n"
    preview = upload(admin, unique, export, dry_run=True)
    assert admin.get(f"{DATASETS}/{unique}").status_code == 404
    assert preview["skipped"] == 1
    assert preview == upload(admin, unique, export) | {"dry_run": True}


def test_redacted_text_is_never_stored(admin, unique):
    row = ["Mail ann@example.com", "ann@example.com", "Rang 415-555-0132"]
    upload(admin, unique, simple(row, header=("title", "user_name", "resolution")), redact=True)
    stored = json.dumps(tickets_of(admin, unique))
    assert "Rang [phone]" in stored
    assert "example.com" not in stored


def test_pages_cover_every_ticket_once(admin, unique):
    rows = desk_rows(25)
    rows[3][5] = rows[4][6] = ""
    upload(admin, unique, as_csv([HEADER, *rows]))
    pages = [tickets_of(admin, unique, offset=offset, limit=7) for offset in range(0, 35, 7)]
    assert [len(page) for page in pages] == [7, 7, 7, 4, 0]
    assert sorted(t["id"] for page in pages for t in page) == [row[0] for row in rows]


def test_a_dataset_in_use_is_deleted_only_with_its_episodes(server, admin, http, unique):
    upload(admin, unique, desk_csv(6))
    episode = reset(http, unique, run=unique)["episode_id"]
    step(http, priority="4 - Low")
    upload(admin, unique, desk_csv(7))
    path = f"{DATASETS}/{unique}"
    assert admin.delete(path).status_code == 409
    assert len(tickets_of(admin, unique, version=1)) == 6
    assert admin.delete(path, params={"version": 2}).json()["versions"] == [2]
    (stored,) = server.sql("SELECT id FROM datasets WHERE name = $1", unique)
    assert admin.delete(path, params={"with_episodes": True}).json()["episodes"] == 1
    assert http.post("/api/v1/reset", json={"dataset": unique}).status_code == 404
    assert not server.sql("SELECT 1 FROM tickets WHERE dataset_id = $1", stored["id"])
    assert not server.sql("SELECT 1 FROM steps WHERE episode_id = $1", episode)
    assert not server.sql("SELECT 1 FROM runs WHERE name = $1", unique)
    assert admin.delete(f"{DATASETS}/builtin", params={"with_episodes": True}).status_code == 409


def test_a_slip_in_a_deletion_deletes_nothing(server, admin, unique):
    for count in (6, 7):
        upload(admin, unique, desk_csv(count))
    path = f"{DATASETS}/{unique}?with_episodes=true"
    slips = ("versions=1", "Version=1", "version=", "version", "version=null", "version=%20")
    for slip in (*slips, "version=1&version=2", "version=1&version=", "dry_run=true", "name=other"):
        assert admin.delete(f"{path}&{slip}").status_code == 422, slip
    assert admin.request("DELETE", path, json={"version": 1}).status_code == 422
    with Visitor(server) as visitor:
        visitor.submit("/sign-in", token=ADMIN_TOKEN)
        for slip in ({"version": ""}, {"versions": "1"}, {"version": ["1", "2"]}):
            assert visitor.submit("/dataset/delete", name=unique, **slip).status_code == 422
    assert len(admin.get(f"{DATASETS}/{unique}").json()["versions"]) == 2


@pytest.mark.parametrize(
    "route",
    ["GET ", "POST ?name=x", "GET /builtin", "GET /builtin/tickets", "DELETE /x", "POST /x/check"],
)
def test_every_route_is_the_admins(http, route):
    method, path = route.split(" ")
    assert http.request(method, DATASETS + path).status_code == 401


@pytest.mark.parametrize(
    ("name", "options", "field"),
    [
        ("builtin", {}, "name"),
        ("Generated", {}, "name"),
        ("a/b", {}, "name"),
        ("x", {"split": "dev"}, "split"),
        ("x", {"split": "test", "split_by": "date"}, "split"),
        ("x", {"keep": "Region"}, "keep"),
        ("x", {"encoding": "rot13"}, "encoding"),
        ("x", {"priority_order": "a,A"}, "priority_order"),
        ("x", {"map": ["title=Caller", "category=\x00"]}, "map"),
    ],
)
def test_a_wrong_option_is_named(admin, name, options, field):
    assert upload(admin, name, desk_csv(1), 422, **options)["field"] == field


def test_a_misspelt_dry_run_does_not_import(admin, unique):
    assert "dryrun" in upload(admin, unique, desk_csv(1), 422, dryrun=True)["detail"]


def test_an_upload_may_be_chunked_and_larger_than_other_bodies(admin, unique):
    rows = [f"{n} {'word ' * 400},a\n".encode() for n in range(MAX_BODY_BYTES // 1000)]
    assert upload(admin, unique, iter([b"title,category\n", *rows]))["imported"] == len(rows)


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    headers = ADMIN | {"Content-Length": str(MAX_IMPORT_BYTES + 1)}
    connection.request("POST", f"{DATASETS}?name=big", headers=headers)
    assert connection.getresponse().status == 413
    connection.close()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to its data limit")
def test_a_sheet_that_would_fill_the_memory_is_refused(admin, unique):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["title", "category"])
    book.active["CA1000000"] = "stray"
    book.save(saved)
    assert "stray cell" in upload(admin, unique, saved.getvalue(), 413)["detail"]
