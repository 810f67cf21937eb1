import json

import pytest

from tests.importing.exports import as_csv, desk_csv, read
from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_LABELS_PER_FIELD

JIRA_DOCUMENT = {
    "type": "doc",
    "content": [{"type": "paragraph", "content": [{"type": "text", "text": "Since noon"}]}],
}
EXPORTS = [
    (
        "ServiceNow",
        "number,opened_at,short_description,description,priority,category,assignment_group\n"
        "INC7,2025-03-14 09:05:00,No Wi-Fi,Since noon,2 - High,Fault,Net\n",
        ("INC7", "2 - High"),
    ),
    (
        "ServiceNow",
        {
            "result": [
                {"number": "INC7", "short_description": "No Wi-Fi", "description": "Since noon"}
                | {"priority": "2", "category": "Fault", "opened_at": "2025-03-14 09:05:00"}
                | {"assignment_group": {"display_value": "Net", "value": "9f"}}
            ]
        },
        ("INC7", "2"),
    ),
    (
        "Jira",
        "Summary,Issue key,Issue id,Issue Type,Priority,Resolution,Created,Components,Components,"
        "Description\nNo Wi-Fi,IT-7,100,Fault,Highest,Won't Repair,14/Mar/25 9:05 AM,,Net,"
        "Since noon\n",
        ("IT-7", "Highest"),
    ),
    (
        "Jira",
        {
            "issues": [
                {
                    "id": "100",
                    "key": "IT-7",
                    "fields": {"summary": "No Wi-Fi", "description": JIRA_DOCUMENT}
                    | {"priority": {"id": "1", "name": "Highest"}, "issuetype": {"name": "Fault"}}
                    | {"components": [{"name": "Net"}], "created": "2025-03-14T10:05:00.000+0100"},
                }
            ]
        },
        ("IT-7", "Highest"),
    ),
    (
        "Zendesk",
        "Id,Requester,Assignee,Group,Subject,Description,Priority,Via,Ticket type,Created at\n"
        "7,Ann,Bo,Net,No Wi-Fi,Since noon,Urgent,Mail,Fault,2025-03-14 09:05\n",
        ("7", "Urgent"),
    ),
    (
        "Freshdesk",
        "Ticket ID,Subject,Description,Priority,Type,Agent,Group,Created time\n"
        "7,No Wi-Fi,<div>Since&nbsp;<b>noon</b></div>,Low,Fault,Bo,Net,2025-03-14 09:05:00\n",
        ("7", "Low"),
    ),
    (
        "GLPI",
        "ID;Titre;Date d'ouverture;Priorité;Catégorie;Attribué à - Groupe de techniciens;"
        'Description;\n"7 001";No Wi-Fi;14-03-2025 09:05;Très haute;Fault;"Net\nDesk";'
        '"&lt;p&gt;Since noon&lt;/p&gt;";\n',
        ("7001", "Très haute"),
    ),
]


@pytest.mark.parametrize(("vendor", "export", "expected"), EXPORTS, ids=[e[0] for e in EXPORTS])
def test_a_vendors_export_needs_no_map(tmp_path, vendor, export, expected):
    content = export if isinstance(export, str) else json.dumps(export)
    reading, (ticket,) = read(tmp_path, content, "export")
    assert reading.vendor == vendor
    assert (ticket.title, ticket.body) == ("No Wi-Fi", "Since noon")
    assert (ticket.category, ticket.assigned_team) == ("Fault", "Net")
    assert ticket.submitted_at == "2025-03-14T09:05:00"
    assert (ticket.answer, ticket.priority) == ({"source_id": expected[0]}, expected[1])


def test_a_title_with_no_description_is_the_ticket(tmp_path):
    (ticket,) = read(tmp_path, "Id,Subject,Via,Priority,Group\n1,No Wi-Fi,Web,-,Net\n")[1]
    assert (ticket.body, ticket.priority) == ("No Wi-Fi", "")


def test_jiras_last_comment_can_be_the_resolution(tmp_path):
    export = (
        "Summary,Issue key,Comment,Comment,Comment\n"
        "No Wi-Fi,IT-7,14/Mar/25 9:05 AM;ann;Looking,14/Mar/25 9:30 AM;bo;Rebooted the router,\n"
    )
    (ticket,) = read(tmp_path, export, map=("resolution=comment",))[1]
    assert ticket.answer["resolution"] == "Rebooted the router"
    assert ticket.answer["keywords"] == ["rebooted", "router"]


def test_names_that_say_nothing_get_a_suggestion_and_no_import(tmp_path):
    export = "what they said,bucket\nMy card is lost,card\nMy card is bent,card\n"
    with pytest.raises(Invalid, match="--map 'description=what they said' --map category=bucket"):
        read(tmp_path, export)
    reading, tickets = read(tmp_path, export, dry_run=True)
    assert reading.needs_mapping
    assert tickets[0].category == "card"


def test_a_map_overrides_and_drops_a_vendors_columns(tmp_path):
    (ticket,) = read(tmp_path, desk_csv(1), map=("team=category", "priority="))[1]
    assert (ticket.assigned_team, ticket.category, ticket.priority) == ("Network", "", "")


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        (["colour=Category"], "not FIELD=COLUMN"),
        (["category=Kind"], "no column 'Kind'. The columns are 'Number'"),
        (["title=Number", "title=Caller"], "two columns"),
        (["description=Close notes"], "only known afterwards"),
        (["user_name=Assigned to"], "only known afterwards"),
        (["submitted_at=Resolved"], "only known afterwards"),
        (["title=Category", "category=Category"], "holds an answer"),
    ],
)
def test_a_wrong_map_is_refused(tmp_path, pairs, cause):
    with pytest.raises(Invalid, match=cause):
        read(tmp_path, desk_csv(1), map=tuple(pairs))


def test_free_text_cannot_be_a_label(tmp_path):
    rows = [["t", f"label {n}"] for n in range(MAX_LABELS_PER_FIELD + 1)]
    with pytest.raises(TooLarge, match="different values"):
        read(tmp_path, as_csv([["title", "category"], *rows]))
