import pytest

from tests.importing.exports import as_csv, read
from triage_server.inputs.errors import Invalid

TEXTS = [f"Something fails on desk {n}, and has done since noon" for n in range(24)]
LABELS = ["Billing", "Access", "Hardware"] * 8
NUMBERS = [str(n) for n in range(24)]
ADDRESSES = [f"person{n}@example.com" for n in range(24)]


def export(columns):
    return as_csv([list(columns), *zip(*columns.values(), strict=True)])


@pytest.mark.parametrize(
    ("text", "label", "field"),
    [
        ("text", "label", "category"),
        ("ticket_text", "category", "category"),
        ("customerMessage", "intentName", "category"),
        ("Ticket Description", "Ticket Type", "category"),
        ("Document", "Topic_group", "category"),
        ("Consumer complaint narrative", "Issue", "category"),
        ("issue", "issue_type", "category"),
        ("email_body", "Assigned Queue", "assigned_team"),
        ("message", "department", "assigned_team"),
        ("Anliegen", "Abteilung", "assigned_team"),
        ("Texto del mensaje", "Categoría del ticket", "category"),
        ("Ticketbeschreibung", "Gruppe", "assigned_team"),
        ("Description du problème", "Équipe", "assigned_team"),
    ],
)
def test_plain_names_need_no_map(tmp_path, text, label, field):
    content = export({"Ticket": NUMBERS, label: LABELS, text: TEXTS, "Customer email": ADDRESSES})
    reading, tickets = read(tmp_path, content)
    assert reading.mapping == {"id": "Ticket", "description": text, field: label}
    assert (reading.needs_mapping, reading.suggested_mapping) == (False, {})
    assert (tickets[1].body, getattr(tickets[1], field)) == (TEXTS[1], "Access")


def test_a_name_is_not_enough_where_the_values_belie_it(tmp_path):
    columns = {"text": TEXTS, "label": ["0", "1", "2"] * 8, "label_text": LABELS}
    columns |= {"ref": ["A-1"] * 24, "date": ["soon"] * 24, "group": ADDRESSES}
    assert read(tmp_path, export(columns))[0].mapping == {
        "description": "text",
        "category": "label_text",
    }


def test_a_ticket_made_of_such_names_is_not_the_header(tmp_path):
    content = "text,label,how,who\nIt broke,Fault,Web,Ann\nQuestion,Problem,Email,Customer\n"
    assert read(tmp_path, content)[0].imported == 2
    content = "Subject,Kind,How\nIt broke,Problem,Message\nIt fell,Problem,Message\n"
    assert read(tmp_path, content, dry_run=True)[0].columns == ["Subject", "Kind", "How"]


def test_a_command_that_needs_no_more_columns_is_only_offered_them(tmp_path):
    content = export({"subject": TEXTS, "message": TEXTS, "category": LABELS, "queue": LABELS})
    reading = read(tmp_path, content)[0]
    assert list(reading.mapping) == ["title", "description", "category"]
    assert reading.suggested_mapping == {"assigned_team": "queue"}
    reading = read(tmp_path, content, map=("title=subject",))[0]
    assert list(reading.mapping) == ["title", "category"]


@pytest.mark.parametrize("dry_run", [True, False])
@pytest.mark.parametrize(
    "other",
    [
        {},
        {"Customer email": ADDRESSES},
        {"Contact": ADDRESSES[:3] * 8},
        {"Phone": NUMBERS},
        {"Updated": ["2025-03-14", "2025-03-15"] * 12},
        {"Status": ["Open", "Closed"] * 12},
        {"Site": ["Head office"] * 24},
        {"label": NUMBERS},
    ],
    ids=lambda other: "".join(other),
)
def test_a_file_with_no_labels_says_so(tmp_path, other, dry_run):
    with pytest.raises(Invalid, match="no column holds labels") as refused:
        read(tmp_path, export({"Subject": TEXTS} | other), dry_run=dry_run)
    assert "Try:" not in str(refused.value)


@pytest.mark.parametrize(("column", "values"), [("Serial", NUMBERS), ("category", ADDRESSES)])
def test_a_column_whose_values_all_differ_cannot_be_made_a_label(tmp_path, column, values):
    with pytest.raises(Invalid, match="24 different values in 24 rows"):
        read(tmp_path, export({"Subject": TEXTS, column: values}), map=(f"category={column}",))


def test_masking_warns_of_addresses_that_are_labels(tmp_path):
    content = export({"Subject": TEXTS, "team": ADDRESSES[:2] * 12})
    assert "'team' holds email addresses" in read(tmp_path, content, redact=True)[0].warnings[0]
