"""The columns of each help desk's exports, as its lists and its API name them.

They are listed in English. `languages/` has what they are called elsewhere.
"""

from collections.abc import Collection

from msgspec import Struct

from triage_server.services.datasets.importing.vocabulary import column_names


class Vendor(Struct, frozen=True, kw_only=True):
    name: str
    signatures: tuple[str, ...]
    """A file is this vendor's if it has all the columns of one of these."""
    columns: dict[str, str]
    """For each field, the columns that may hold it, best first."""
    one_is_most_urgent: bool | None = None
    """How to read priorities that are bare numbers."""


SERVICENOW = Vendor(
    name="ServiceNow",
    signatures=(
        "number, short description",
        "short description, assignment group",
        "short description, sys_id",
    ),
    columns={
        "id": "number, sys_id",
        "title": "short description",
        "description": "description",
        "user_name": "caller, caller_id, requested for",
        "user_department": "caller_id.department, department",
        "submitted_at": "opened_at, opened, opening date, sys_created_on, created",
        "priority": "priority",
        "category": "category",
        "assigned_team": "assignment group",
        "resolution": "close notes, resolution notes",
        "resolved_at": "resolved_at, resolved, resolution date, closed_at, closed, closing date",
    },
    one_is_most_urgent=True,
)

JIRA = Vendor(
    name="Jira",
    signatures=(
        "summary, issue key",
        "summary, issue id",
        "summary, work item key",
        "summary, key, issue type",
        "summary, key, work type",
        "fields.summary, key",
    ),
    columns={
        "id": "issue key, work item key, key, issue id",
        "title": "summary, fields.summary",
        "description": "description, fields.description",
        "user_name": "reporter, fields.reporter",
        "submitted_at": "created, fields.created",
        "priority": "priority, fields.priority",
        "category": "custom field (request type), custom field (customer request type), "
        "issue type, work type, fields.issuetype",
        "assigned_team": "team name, custom field (team), team, components, component/s, "
        "fields.components",
        "resolution": "custom field (resolution notes), custom field (resolution details)",
        "resolved_at": "resolved, resolution date, fields.resolutiondate",
    },
)

FRESHDESK = Vendor(
    name="Freshdesk",
    signatures=(
        "ticket id, subject, created time",
        "ticket id, subject, agent, group",
        "subject, fr_due_by",
        "subject, responder_id",
        "subject, description_text",
    ),
    columns={
        "id": "ticket id, display_id, id",
        "title": "subject",
        "description": "description_text, description",
        "user_name": "full name, requester name, contact name, requester.name",
        "user_department": "company name, company.name",
        "submitted_at": "created time, created_at, created",
        "priority": "priority",
        "category": "category, type, ticket_type",
        "assigned_team": "group, group_id",
        "resolution": "resolution note, resolution notes",
        "resolved_at": "resolved time, stats.resolved_at, closed time, stats.closed_at, "
        "resolution date, closing date",
        "hours": "resolution time (in hrs)",
    },
    one_is_most_urgent=False,
)

ZENDESK = Vendor(
    name="Zendesk",
    signatures=(
        "id, subject, via",
        "id, subject, raw_subject",
        "id, subject, submitter",
        "id, subject, submitter_id",
        "id, subject, solved at",
        "id, subject, requester, group",
        "id, subject, requester, requested",
        "id, subject, requester_id, group_id",
    ),
    columns={
        "id": "id",
        "title": "subject",
        "description": "description",
        "user_name": "requester",
        "user_department": "organization",
        "submitted_at": "created at, requested, request date, created",
        "priority": "priority",
        "category": "category, ticket type, type",
        "assigned_team": "group, group_id",
        "resolved_at": "solved at, solved, metric_set.solved_at, dates.solved_at, resolved, "
        "resolution date",
    },
)

GLPI = Vendor(
    name="GLPI",
    signatures=(
        "title, opening date",
        "title, requester - requester",
        "title, assigned to - technician group",
        "name, content, itilcategories_id",
    ),
    columns={
        "id": "id",
        "title": "title, name",
        "description": "description, content",
        "user_name": "requester - requester, requester",
        "user_department": "requester - requester group",
        "submitted_at": "opening date, date",
        "priority": "priority",
        "category": "category, itilcategories_id",
        "assigned_team": "assigned to - technician group, technician group",
        "resolution": "solution - solution, solution - description, solution",
        "resolved_at": "resolution date, solvedate, closing date, closedate",
    },
    one_is_most_urgent=False,
)

# Znuny and OTOBO descend from it, and export the same columns.
OTRS = Vendor(
    name="OTRS",
    signatures=tuple(
        f"{number}, {title}, {queue}"
        for number in ("ticket number", "ticket#")
        for title in ("subject", "title")
        for queue in ("queue", "otrs queue")
    ),
    columns={
        "id": "ticket number, ticket id, ticket#",
        "title": "title, subject",
        "description": "body, description",
        "user_name": "customer name, customer realname, customer user id, from, otrs from",
        "submitted_at": "created, created time",
        "priority": "priority",
        "category": "category, type, service",
        "assigned_team": "queue, otrs queue",
        "resolved_at": "closed, closed time, close time, closing date",
    },
    one_is_most_urgent=False,
)

TOPDESK = Vendor(
    name="TOPdesk",
    signatures=("briefDescription, request", "briefDescription, operatorGroup"),
    columns={
        "id": "number, incident number, id",
        "title": "briefDescription",
        "description": "request",
        "user_name": "caller, caller name",
        "user_department": "caller.department",
        "submitted_at": "callDate, creationDate",
        "priority": "priority",
        "category": "category",
        "assigned_team": "operatorGroup",
        "resolved_at": "completedDate, closedDate",
    },
)

GITHUB = Vendor(
    name="GitHub",
    signatures=("number, title, labels, state",),
    columns={
        "id": "id, number",
        "title": "title",
        "description": "body",
        "user_name": "user, author",
        "submitted_at": "created_at",
        "category": "labels",
        "resolved_at": "closed_at",
    },
)

VENDORS = {
    vendor.name: vendor
    for vendor in (SERVICENOW, JIRA, FRESHDESK, ZENDESK, GLPI, OTRS, TOPDESK, GITHUB)
}


def recognise(columns: Collection[str]) -> Vendor | None:
    """`columns` are folded."""
    for vendor in VENDORS.values():
        for signature in vendor.signatures:
            marks = map(column_names, signature.split(","))
            if all(any(name in columns for name in mark) for mark in marks):
                return vendor
    return None
