"""JSON as APIs give it, several files as one, and the names of ids."""

import json

import pytest

from tests.importing.exports import read, read_several, saved
from triage_server.inputs.errors import Invalid
from triage_server.services.datasets.importing.label_names import names_for, unnamed_ids
from triage_server.services.datasets.importing.names_file import read_names
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.readers import json_stream

TICKETS = [{"id": n, "subject": f"Fault {n}", "category": "a"} for n in range(4)]
HALVES = (TICKETS[:2], TICKETS[2:])
SYS_ID = "0123456789abcdef0123456789abcdef"


def titles(tickets):
    return [ticket.title for ticket in tickets]


@pytest.mark.parametrize(
    "page",
    [
        lambda some: {"tickets": some, "users": [{"id": 1, "name": "Ann"}]},
        lambda some: {"message": "ok", "result": some},
        lambda some: {"data": {"search": {"nodes": some}}},
        lambda some: {"users": [{"id": 1}], "conversations": some},
        lambda some: some,
    ],
)
@pytest.mark.parametrize(
    ("filename", "join"),
    [
        ("a.jsonl", lambda pages: "\n".join(map(json.dumps, pages))),
        ("a.json", lambda pages: "".join(json.dumps(page, indent=1) for page in pages)),
        ("a.json", json.dumps),
    ],
)
def test_a_file_of_pages_gives_their_tickets(tmp_path, page, filename, join):
    reading, tickets = read(tmp_path, join([page(half) for half in HALVES]), filename)
    assert (titles(tickets), reading.warnings) == ([t["subject"] for t in TICKETS], [])


def test_an_empty_page_holds_nothing_and_an_error_is_reported(tmp_path):
    lines = [{"tickets": []}, {"tickets": TICKETS}, {"error": "Too many requests"}]
    reading = read(tmp_path, "\n".join(map(json.dumps, lines)), "a.jsonl")[0]
    assert (reading.imported, reading.skipped) == (4, 1)


@pytest.mark.parametrize(
    ("envelope", "warning"),
    [
        ({"count": 4000, "next_page": "https://example.com/2"}, "only 4 of the export's 4,000"),
        ({"startAt": 50, "maxResults": 4, "total": 54}, "only 4 of the export's 54"),
        ({"meta": {"has_more": True}}, "more pages"),
        ({"isLast": False, "nextPageToken": "x"}, "more pages"),
        ({"count": 4, "end_of_stream": False}, "more pages"),
        ({"count": 4, "next_page": None}, None),
        ({"meta": {"has_more": False}, "links": {"next": "https://example.com/2"}}, None),
    ],
)
def test_a_page_of_a_longer_export_is_warned_of(tmp_path, envelope, warning):
    warnings = read(tmp_path, json.dumps({"tickets": TICKETS} | envelope), "a.json")[0].warnings
    assert warning in warnings[0] if warning else warnings == []


def test_several_pages_are_one_export(tmp_path):
    def page(tickets, next_page):
        return json.dumps({"tickets": tickets, "count": 4, "next_page": next_page})

    pages = {"2.json": page(TICKETS[1:], None), "1.json": page(TICKETS[:2], "2"), "3.json": "[]"}
    reading, tickets = read_several(tmp_path, pages)
    assert (len(tickets), reading.warnings) == (4, [])
    (skipped,) = reading.skipped_rows
    assert (skipped.file, skipped.row) == ("1.json", 2)
    assert skipped.reason == "It repeats the id of row 1 of '2.json'."
    with pytest.raises(Invalid, match=r"In '4\.json': Line 1 is not valid JSON"):
        read_several(tmp_path, pages | {"4.json": '{"tickets": ['})


def test_the_parts_of_an_export_may_have_their_own_columns(tmp_path):
    parts = {
        "a.csv": "Summary,Issue key,Priority,Components\nOne,IT-1,Low,Net\n",
        "b.csv": "ISSUE KEY;Components;Components;Summary\nIT-2;;Desk;Two\n",
    }
    reading, tickets = read_several(tmp_path, parts)
    assert [(t.title, t.assigned_team) for t in tickets] == [("One", "Net"), ("Two", "Desk")]
    assert reading.warnings == ["'b.csv' has no column 'Priority'."]


ODD = (
    '{"title": "a\\ud800b \\udc00 \\ud83d\\ude00\tc", "category": 12.50, "cost": NaN, '
    '"top": -Infinity, "item": {"title": "inner", "category": "x"}, "a.item": 1, '
    '"items": [{"title": "inner", "category": "x"}]}'
)


@pytest.mark.parametrize("form", ["%s", "[%s]", '{"item": 1, "tickets": [%s]}', '{"item": [%s]}'])
def test_json_is_read_as_json_lines_is_wherever_a_read_ends(tmp_path, monkeypatch, form):
    expected = read(tmp_path, ODD, "a.jsonl")[1]
    assert (expected[0].title, expected[0].category) == ("a\ufffdb \ufffd \U0001f600\tc", "12.5")
    for size in (*range(1, 40), 1_000):
        monkeypatch.setattr(json_stream, "_CHUNK", size)
        assert read(tmp_path, form % ODD, "a.json")[1] == expected


@pytest.mark.parametrize(
    ("filename", "content"),
    [
        ("a.csv", f"name,manager,sys_id\nBilling,Ann,{SYS_ID.upper()}\n"),
        ("a.csv", f"{SYS_ID};Billing\n7;Desk\n"),
        ("a.csv", f"Warteschlange,Kennung\nBilling,{SYS_ID}\n"),
        ("a.json", json.dumps({SYS_ID: "Billing", "7": "Desk"})),
        ("a.json", json.dumps({"groups": [{"id": SYS_ID, "name": "Billing"}], "count": 1})),
        ("a.json", json.dumps({"result": [{"sys_id": SYS_ID, "name": "Billing"}]})),
    ],
)
def test_a_file_of_names_is_read_as_it_comes(tmp_path, filename, content):
    names = read_names(saved(tmp_path, filename, content), ImportOptions(name="x"))
    assert names[SYS_ID] == "Billing"


@pytest.mark.parametrize(
    ("content", "cause"),
    [("a,b,c\n1,2,3\n", "needs the columns id and name"), ("id,name\n1,a\n1,b\n", "both 'a' and")],
)
def test_a_wrong_file_of_names_is_refused(tmp_path, content, cause):
    with pytest.raises(Invalid, match=f"In 'a.csv': .*{cause}"):
        read_names(saved(tmp_path, "a.csv", content), ImportOptions(name="x"))


def test_names_go_to_the_field_whose_ids_they_are():
    labels = {"priority": ["1", "2"], "category": ["1.0"], "assigned_team": ["2"]}
    names = {"1": "Billing", "2": "Desk"}
    with pytest.raises(Invalid, match="both category and assigned_team"):
        names_for(labels, [(None, names)], {})
    with pytest.raises(Invalid, match="none of the ids"):
        names_for(labels, [(None, {"9": "Other"})], {})
    assert names_for(labels, [("category", names)], {}) == {"category": {"1": "Billing"}}
    del labels["category"]
    assert names_for(labels, [(None, names)], {}) == {"assigned_team": {"2": "Desk"}}


@pytest.mark.parametrize(
    ("field", "labels", "ids"),
    [
        ("assigned_team", [SYS_ID, "Desk"], [SYS_ID]),
        ("category", ["0", "1"], ["0", "1"]),
        ("category", ["404", "Login", "Billing"], []),
        ("priority", ["1", "2"], []),
    ],
)
def test_labels_that_are_ids_are_noticed(field, labels, ids):
    assert unnamed_ids(field, labels) == ids
