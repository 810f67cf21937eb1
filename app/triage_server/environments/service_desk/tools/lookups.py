"""Tools that only look. They cost time, and nothing else."""

import re
from typing import Annotated

from triage_gym_sdk import Json, about
from triage_server.environments.service_desk.devices import PROGRAM_PARTS, SECTIONS
from triage_server.environments.service_desk.symptoms import SYMPTOMS, attempt, systems, unmet
from triage_server.environments.service_desk.tools.base import (
    Call,
    Done,
    Id,
    Refusal,
    device_in,
    find,
    one_of,
    person_in,
    require_switched_on,
    resource_in,
    thing_in,
    ticket_in,
)
from triage_server.environments.service_desk.world import Device, World

_MOST_FOUND = 12
_ON_RECORD = (
    *("id", "name", "title", "department", "site", "manager", "employment", "days_employed"),
    *("hr_status", "legal_hold", "working_from", "phone", "device"),
)
_WORD = re.compile(r"\w+")


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold()))


def _best(query: str, texts: dict[str, str]) -> list[str]:
    """The keys of the texts that hold the most of the query's words, or their beginnings."""
    words = {word[:6] for word in _WORD.findall(query.casefold())[:12]}
    folded = {key: text.casefold() for key, text in texts.items()}
    hits = {key: sum([word in text for word in words]) for key, text in folded.items()}
    return sorted([key for key in texts if hits[key] or not words], key=lambda key: -hits[key])


class SearchHandbook(Call, frozen=True):
    """Find articles of this company's handbook. With no query, list them all."""

    name = "search_handbook"
    query: Id = ""

    def run(self, world: World) -> Done:
        texts = {id_: f"{each.title} {each.text}" for id_, each in world.articles.items()}
        found = [world.articles[id_] for id_ in _best(self.query, texts)]
        shown = found[:6] if self.query.strip() else found
        return Done(
            {"articles": [{"id": a.id, "title": a.title, "updated": a.updated} for a in shown]}
        )


class ReadArticle(Call, frozen=True):
    """Read one article of the handbook."""

    name = "read_article"
    article_id: Id

    def run(self, world: World) -> Done:
        article = find(world.articles, self.article_id, "article", "search_handbook lists them.")
        return Done({"id": article.id, "title": article.title, "text": article.text})


class SearchDirectory(Call, frozen=True):
    """Find people by name or title, and folders, groups, programs and services by name."""

    name = "search_directory"
    query: Id

    def run(self, world: World) -> Done:
        entries = {
            p.id: {"id": p.id, "name": p.name, "title": p.title, "department": p.department}
            for p in world.people.values()
        } | {r.id: {"id": r.id, "name": r.name, "kind": r.kind} for r in world.resources.values()}
        texts = {id_: " ".join(each.values()) for id_, each in entries.items()}
        found, phrase = _best(self.query, texts), _words(self.query)
        whole = [id_ for id_ in found if phrase in _words(texts[id_])]
        return Done({"matches": [entries[id_] for id_ in (whole or found)[:_MOST_FOUND]]})


class GetUser(Call, frozen=True):
    """A person's record: manager, employment, device, account state, groups and licences."""

    name = "get_user"
    user_id: Id

    def run(self, world: World) -> Done:
        person = person_in(world, self.user_id)
        record: Json = {field: getattr(person, field) for field in _ON_RECORD}
        if person.delegate:
            record["out_of_office"] = f"all day; {person.delegate} approves in their place"
        record["account"] = {
            "enabled": person.enabled,
            "locked": person.locked,
            "end_date": "passed" if person.expired else "none due",
            "password": person.password,
            "mfa": person.mfa,
            "sign_in_from_abroad": "allowed" if person.travel_allowed else "blocked",
        }
        return Done(record | {"groups": person.groups, "licences": person.licences})


class GetDevice(Call, frozen=True):
    """One section of a laptop's diagnostics, or of its owner's company phone."""

    name = "get_device"
    device_id: Id
    section: Annotated[str, one_of(*SECTIONS, "software")]

    def run(self, world: World) -> Done:
        device = device_in(world, self.device_id)
        if self.section == "software":
            shown = _software(world, device)
        else:
            usual = SECTIONS[self.section]
            shown = {name: device.settings.get(name, sound[0]) for name, sound in usual.items()}
        return Done({"owner": device.owner, self.section: shown}, minutes=2)


def _software(world: World, device: Device) -> Json:
    return {
        program: {"version": version, "required": world.resources[program].version}
        | {part: device.troubles.get(f"{program}/{part}", ok) for part, ok in PROGRAM_PARTS.items()}
        for program, version in device.programs.items()
    }


class GetMailbox(Call, frozen=True):
    """A person's mailbox on the server: size, rules, blocked senders, held mail and delegates."""

    name = "get_mailbox"
    user_id: Id

    def run(self, world: World) -> Done:
        box = world.mailboxes[person_in(world, self.user_id).id]
        held = ("sender", "subject", "verdict")
        return Done(
            {
                "used_gb": box.used_gb,
                "quota_gb": box.quota_gb,
                "archive": box.archive,
                "sending": "blocked: over the outbound limit" if box.sending_blocked else "allowed",
                "forward_to": box.forward_to or None,
                "delegates": box.delegates,
                "blocked_senders": box.blocked,
                "rules": [
                    {"id": id_, "mail_from": r[0], "does": r[1]} for id_, r in box.rules.items()
                ],
                "quarantine": [
                    {"id": id_, **dict(zip(held, message, strict=True))}
                    for id_, message in box.quarantine.items()
                ],
            }
        )


class GetResource(Call, frozen=True):
    """A folder, shared mailbox, group, printer, program or service: its owner, groups and state."""

    name = "get_resource"
    resource_id: Id

    def run(self, world: World) -> Done:
        found = resource_in(world, self.resource_id)
        fields = ("id", "kind", "name", "owner", "groups", "server", "site", "area", "detail")
        record: Json = {field: value for field in fields if (value := getattr(found, field))}
        if found.kind == "folder":
            record["confidential"] = found.matter == "confidential_folder"
        if found.kind == "software":
            record["in_catalogue"] = found.matter != "unlisted_software"
        if found.free_seats is not None:
            record["free_seats"] = found.free_seats
        if found.kind in ("service", "printer"):
            record["state"] = found.state
        return Done(record)


class ServiceStatus(Call, frozen=True):
    """The state of every service and printer."""

    name = "service_status"

    def run(self, world: World) -> Done:
        states: dict[str, list[str]] = {}
        for each in world.resources.values():
            if each.kind in ("service", "printer"):
                states.setdefault(each.state, []).append(each.id)
        return Done(states)


class ReadLogs(Call, frozen=True):
    """Recent log entries of an account, a device or a resource."""

    name = "read_logs"
    source: Annotated[Id, about("A user, device or resource id.")]

    def run(self, world: World) -> Done:
        return Done({"entries": world.logs.get(thing_in(world, self.source).id, [])}, minutes=2)


class ListChanges(Call, frozen=True):
    """What IT and its automatic jobs changed lately."""

    name = "list_changes"
    query: Annotated[Id, about("Only changes that mention this, such as a user id.")] = ""

    def run(self, world: World) -> Done:
        wanted = self.query.strip().casefold()
        return Done({"changes": [each for each in world.changes if wanted in each.casefold()]})


class ReproduceProblem(Call, frozen=True):
    """Try what an incident's requester is trying, on their laptop. It stops at the first error."""

    name = "reproduce_problem"
    ticket_id: Id

    def run(self, world: World) -> Done:
        ticket = ticket_in(world, self.ticket_id)
        case = ticket.case
        if not case.symptom:
            raise Refusal("not_an_incident", f"{ticket.id} is a request: nothing in it has failed.")
        require_switched_on(world, world.people[case.subject])
        tried = attempt(world, case.subject, case.symptom, case.target)
        failing = unmet(tried)
        result: Json = {"tried": SYMPTOMS[case.symptom].activity, "works": not failing}
        if failing:
            result |= {"fails_with": failing[0].error, "device": tried.device.id}
            result |= {"target": case.target or None, "depends_on": systems(tried)}
        return Done(result, minutes=2)
