"""Exports as scripts and help desks really write them."""

import json

import pytest

from tests.importing.exports import as_csv, read, upload
from triage_server.inputs.errors import Invalid
from triage_server.services.datasets.importing.redaction import redact


def issue(number, *labels, **more):
    named = [{"id": at, "name": label} for at, label in enumerate(labels)]
    record = {"id": 900 + number, "number": number, "title": f"Kiosk {number} is dark"}
    return record | {"state": "open", "user": {"login": "ann"}, "labels": named} | more


ISSUES = json.dumps(
    [
        issue(1, "stale", "display"),
        issue(2, "access"),
        issue(3, "display", pull_request={"url": "https://example.com/pulls/3"}),
    ]
)


@pytest.mark.parametrize(
    ("filename", "content"),
    [
        ("a.json", ISSUES),
        ("a.csv", as_csv([["title", "category"], ["Dark", "['stale', 'display']"], ["Shut", "x"]])),
        ("a.csv", as_csv([["title", "category"], ["Dark", '[{"name": "a"}, {"name": "b"}]']])),
        ("a.csv", as_csv([["title", "category", "category"], ["Dark", "stale", "display"]])),
        ("a.csv", as_csv([["title", "category"], ["Dark", "stale\ndisplay"]])),
    ],
)
def test_tickets_with_several_labels_are_counted_and_the_user_is_asked(tmp_path, filename, content):
    with pytest.raises(Invalid, match=r"1 of the tickets have several labels .* --several"):
        read(tmp_path, content, filename)


@pytest.mark.parametrize(
    ("choice", "labels"),
    [
        ("first", ["stale", "access"]),
        ("last", ["display", "access"]),
        ("all", ["display + stale", "access"]),
        ("skip", ["access"]),
    ],
)
def test_several_labels_become_what_was_chosen_and_no_pull_request_comes_in(
    tmp_path, choice, labels
):
    reading, tickets = read(tmp_path, ISSUES, "a.json", several=choice)
    assert [ticket.category for ticket in tickets] == labels
    assert {ticket.user_name for ticket in tickets} == {"ann"}
    assert reading.skipped_rows[-1].reason == "It is a pull request."


def test_commas_part_labels_only_in_a_column_that_is_named_as_a_list(tmp_path):
    content = as_csv([["title", "Tags", "Team"], ["Dark", "ui, bug", "Print, copy and scan"]])
    _, (ticket,) = read(tmp_path, content, map=("category=Tags",), several="last")
    assert (ticket.category, ticket.assigned_team) == ("bug", "Print, copy and scan")


def test_a_mapped_column_that_is_empty_is_reported(tmp_path):
    reading, _ = read(tmp_path, "title,user_name,category\nDark,,Display\n")
    assert reading.warnings == ["'user_name' is mapped to user_name, but is empty."]


@pytest.mark.parametrize(
    "written",
    [repr, json.dumps, lambda it: "@{" + "; ".join(f"{k}={v}" for k, v in it.items()) + "}"],
)
def test_an_object_in_a_cell_stands_for_its_name(tmp_path, written):
    caller = {"id": "c0", "dynamicName": "Ann Lee", "email": "ann@example.com"}
    objects = [caller, {"id": "k", "name": "Hardware"}, {"id": "g", "name": "Floor"}]
    header = ["id", "briefDescription", "request", "caller", "category", "operatorGroup"]
    row = ["a0", "Dark", "10-03-2025 09:00 Ann Lee: \nIt is dark", *map(written, objects)]
    reading, (ticket,) = read(tmp_path, as_csv([header, row]), keep=("caller",))
    assert reading.vendor == "TOPdesk"
    assert (ticket.title, ticket.body, ticket.user_name) == ("Dark", "It is dark", "Ann Lee")
    assert (ticket.category, ticket.assigned_team) == ("Hardware", "Floor")
    assert ticket.answer["kept"] == {"caller": "Ann Lee"}


@pytest.mark.parametrize(
    "cell", ["{'email': 'ann@example.com'}", "{'email': 'ann@example.com', 'n"]
)
def test_an_object_with_no_name_is_never_a_label_or_a_requester(tmp_path, cell):
    header = ["title", "user_name", "category"]
    reading, (ticket,) = read(tmp_path, as_csv([header, ["Dark", cell, "[Display]"]]))
    assert (ticket.user_name, ticket.category) == ("", "[Display]")
    assert "no name" in reading.warnings[0] and "ann@" not in reading.warnings[0]
    with pytest.raises(Invalid, match="'category' holds an object that has no name"):
        read(tmp_path, as_csv([header, ["Dark", "Ann", cell]]))


def test_labels_that_the_text_gives_away_are_a_finding(admin, unique):
    rows = [[f"Request {n} : {team.upper()}", team] for n in range(6) for team in ("A-1", "Net")]
    rows += [["The internet is down", "Net"]]
    quality = upload(admin, unique, as_csv([["title", "team"], *rows]), dry_run=True)["quality"]
    assert quality["giveaways"] == {"assigned_team": {"checked": 13, "tickets": 12}}
    assert "12 of 13 tickets checked name their own label" in quality["findings"][0]


def test_secrets_are_counted_unless_they_are_masked(tmp_path):
    texts = ["Password: hunter", "Write to a@example.com or b@example.com", "Ring 202-555-0142"]
    content = as_csv([["title", "category"], *([text, "Access"] for text in texts)])
    assert read(tmp_path, content)[0].warnings == [
        "There are email addresses in 1, phone numbers in 1, passwords in 1 of the tickets. "
        "--redact masks them."
    ]
    reading, tickets = read(tmp_path, content, redact=True)
    assert (reading.warnings, tickets[0].title) == ([], "Password: [password]")


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("my password is Tr0ub4dor and fails", "my password is [password] and fails"),
        ("PWD=s3cret", "PWD=[password]"),
        ('{"db_password": "two words"}', '{"db_password": [password]}'),
        ("Passwort:\nSommer2025", "Passwort:\n[password]"),
        ("mot de passe : soleil", "mot de passe : [password]"),
        ("PIN 4711", "PIN [password]"),
        ("My password is expired. Password reset, please", None),
        ("The spin 2000 lost its token", None),
    ],
)
def test_a_password_is_masked_and_talk_of_one_is_not(text, masked):
    assert redact(text) == redact(redact(text)) == (masked or text)


@pytest.mark.parametrize("dry_run", [False, True])
def test_no_column_is_advised_that_its_values_do_not_bear_out(tmp_path, dry_run):
    header = ["Ticket ID", "Stage", "Agent", "Group", "Tags"]
    rows = [[n, ("Open", "On hold")[n % 2], f"Agent {n}", "Desk side", ""] for n in range(12)]
    with pytest.raises(Invalid, match="No column holds the tickets' text") as refusal:
        read(tmp_path, as_csv([header, *rows]), dry_run=dry_run)
    assert refusal.value.layout.mapping == {"id": "Ticket ID", "assigned_team": "Group"}


def test_an_encoding_is_asked_for_and_not_guessed(tmp_path):
    content = "title^category\nÉcran noir, éteint^Matériel\n".encode("utf-32")
    with pytest.raises(Invalid, match="--encoding") as refusal:
        read(tmp_path, content)
    assert "16" not in str(refusal.value) and "1252" not in str(refusal.value)
    _, (ticket,) = read(tmp_path, content, encoding="utf-32", delimiter="^")
    assert (ticket.title, ticket.category) == ("Écran noir, éteint", "Matériel")


@pytest.mark.parametrize("content", ["title,category\nIt is dark,\n", "title\nIt is dark\n"])
def test_a_file_with_no_labels_points_to_predict(tmp_path, content):
    with pytest.raises(Invalid, match="triage-gym predict"):
        read(tmp_path, content)
