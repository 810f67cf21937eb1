"""The columns of each help desk's exports, as its lists and its API name them."""

from collections.abc import Collection

from msgspec import Struct

from app.services.datasets.importing.fields import names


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
        "submitted_at": "opened_at, opened, sys_created_on, created",
        "priority": "priority",
        "category": "category",
        "assigned_team": "assignment group",
        "resolution": "close notes, resolution notes",
        "resolved_at": "resolved_at, resolved, closed_at, closed",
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
        "resolved_at": "resolved, fields.resolutiondate",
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
        "submitted_at": "created time, created_at",
        "priority": "priority",
        "category": "category, type, ticket_type",
        "assigned_team": "group, group_id",
        "resolution": "resolution note, resolution notes",
        "resolved_at": "resolved time, stats.resolved_at, closed time, stats.closed_at",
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
        "submitted_at": "created at, requested, request date",
        "priority": "priority",
        "category": "category, ticket type, type",
        "assigned_team": "group, group_id",
        "resolved_at": "solved at, solved, metric_set.solved_at, dates.solved_at",
    },
)

# GLPI writes its headers in the user's language: here English, French and Portuguese.
GLPI = Vendor(
    name="GLPI",
    signatures=(
        "title, opening date",
        "title, requester - requester",
        "title, assigned to - technician group",
        "titre, date d'ouverture",
        "titre, demandeur - demandeur",
        "título, data de abertura",
        "name, content, itilcategories_id",
    ),
    columns={
        "id": "id",
        "title": "title, titre, título, name",
        "description": "description, descrição, content",
        "user_name": "requester - requester, requester, demandeur - demandeur, "
        "requerente - requerente",
        "user_department": "requester - requester group, demandeur - groupe demandeur, "
        "requerente - grupo requerente",
        "submitted_at": "opening date, date d'ouverture, data de abertura, date",
        "priority": "priority, priorité, prioridade",
        "category": "category, catégorie, categoria, itilcategories_id",
        "assigned_team": "assigned to - technician group, technician group, "
        "attribué à - groupe de techniciens, atribuído - grupo técnico",
        "resolution": "solution - solution, solution - description, solution, solução - solução",
        "resolved_at": "resolution date, date de résolution, data da solução, solvedate, "
        "closing date, date de clôture, data de fechamento, closedate",
    },
    one_is_most_urgent=False,
)

VENDORS = {vendor.name: vendor for vendor in (SERVICENOW, JIRA, FRESHDESK, ZENDESK, GLPI)}


def recognise(columns: Collection[str]) -> Vendor | None:
    """`columns` are folded."""
    for vendor in VENDORS.values():
        if any(all(name in columns for name in names(marks)) for marks in vendor.signatures):
            return vendor
    return None
