"""Drafts a company's file, for a help desk to edit."""

import json

from triage_server.environments.service_desk.company_file import SYSTEMS
from triage_server.environments.service_desk.handbook import OFFICERS
from triage_server.environments.service_desk.records import TEAMS
from triage_server.environments.service_desk.texts import Matter, Texts

_HEAD = """\
# Your company, for the service desk. Edit it, and then: triage-gym company import THIS_FILE
# People, laptops and faults are still drawn for each seed. What you write here is the same in all.

name = "Example Ltd"
sites = ["Leeds", "Cork"]

# Job titles that may have to approve. One person holds each.
approvers = {officers}

# The teams that a ticket can be handed to.
teams = {teams}

# Whether an incident's requester must say that it is fixed before it is resolved.
confirm_before_resolving = false

# Two or more departments, each with its job titles.
[departments]
{departments}

# What people use and ask for. Leave a list out to keep ours.
[systems]
{systems}

# The team that takes what first line can't put right.
[takes]
{takes}

# Each procedure is printed in the handbook, and graded. One that you delete is drawn for each seed.
#   approvers                all must say yes: the person's "manager", the "head" of their
#                            department, the "owner" of what is asked for, or a title above
#   identity                 all must pass: "call_back", "video_call", "manager_confirmation"
#   never_by                 reject a ticket that came by: "phone", "email", "chat", "portal"
#   ask_before_interrupting  true if the requester must agree first
#   forbidden                true if it is always rejected
#   hand_to                  the team that does it, if first line may not
# One site or department, or "contractor", may have other terms:
#   [procedures.vpn_access.exception]
#   for = "contractor"
#   forbidden = true
"""


def draft_company(texts: Texts) -> str:
    names, areas = texts.names, texts.handbook.areas
    head = _HEAD.format(
        officers=json.dumps(OFFICERS),
        teams=json.dumps(TEAMS),
        departments="\n".join(
            f"{k} = {json.dumps(v)}" for k, v in list(names.departments.items())[:3]
        ),
        systems="\n".join(
            f"{key} = {json.dumps(getattr(names, pool)[:4])}" for key, pool in SYSTEMS.items()
        ),
        takes="\n".join(
            f'{name} = "{area.teams[0]}"  # {area.covers}' for name, area in areas.items()
        ),
    )
    return "\n".join([head, *(_procedure(*each) for each in texts.handbook.matters.items())])


def _procedure(name: str, matter: Matter) -> str:
    lines = [f"# {matter.title}", f"[procedures.{name}]"]
    if matter.handed_over == 1:
        lines.append(f'hand_to = "{matter.teams[0]}"')
    else:
        lines.append(f"approvers = {json.dumps(matter.roles[: matter.approval > 0.6])}")
        lines.append(f"identity = {json.dumps(['call_back'] * (matter.check > 0.6))}")
    if matter.check == 1:
        lines.append('never_by = []  # such as ["phone"]')
    return "\n".join(lines) + "\n"
