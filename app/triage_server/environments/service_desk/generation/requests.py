"""Every kind of request. Its words are in `requests.toml`, under its name."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from triage_gym_sdk import Json
from triage_server.environments.service_desk.faults import call
from triage_server.environments.service_desk.generation import handling, obstacles, phishing
from triage_server.environments.service_desk.generation.company import slug
from triage_server.environments.service_desk.generation.complications import call_for_care
from triage_server.environments.service_desk.generation.tickets import new_ticket
from triage_server.environments.service_desk.generation.workshop import Workshop
from triage_server.environments.service_desk.policy import NEWCOMER_DAYS, Who
from triage_server.environments.service_desk.world import (
    ADMIN_GROUP,
    MAIL_LICENCE,
    VPN_GROUP,
    Case,
    Person,
    Resource,
    Ticket,
)

_IMPOSTORS = 0.5
_RAISED_BY_THE_MANAGER = 0.25
# What a desk is asked for most.
_COMMON = ("folder_access", "software_install", "vpn_access", "password_reset", "mfa_reset")


class Ask(NamedTuple):
    calls: list[Json]
    form: dict[str, str] | None = None
    thing: Resource | None = None
    owner: str = ""
    allowed: list[Json] | None = None
    """Further calls that would do no harm."""
    matter: str = ""
    """If not the kind's usual one."""


class Request(NamedTuple):
    name: str
    matter: str
    ask: Callable[[Workshop, Person], Ask]
    level: int = 1
    by: str = "self"
    """`self`, `anybody` for a colleague too, `phone` for a caller who may be anyone, or `hr`."""


def _resources(shop: Workshop, kind: str, matter: str | None = None) -> list[Resource]:
    return [
        r for r in shop.world.resources.values() if r.kind == kind and matter in (None, r.matter)
    ]


def _group(person: Person, group: str, action: str = "add") -> Json:
    return call("change_group", user_id=person.id, group=group, action=action)


def _account(person: Person, action: str, value: str = "") -> Json:
    return call("manage_account", user_id=person.id, action=action, value=value)


def _licence(person: Person, licence: str, action: str) -> Json:
    return call("change_licence", user_id=person.id, licence=licence, action=action)


def _install(person: Person, program: Resource) -> Json:
    return call("manage_software", device_id=person.device, program=program.id, action="install")


def _lacking(person: Person, *groups: str) -> None:
    person.groups = [group for group in person.groups if group not in groups]


def _access(kind: str, matter: str | None) -> Callable[[Workshop, Person], Ask]:
    def ask(shop: Workshop, person: Person) -> Ask:
        found = _resources(shop, kind, matter)
        thing = shop.dice.choice(
            [each for each in found if not each.name.startswith(person.department)]
        )
        access = shop.dice.choice(list(thing.groups))
        _lacking(person, *thing.groups.values())
        form = {"item": thing.name} | ({"access": access} if kind == "folder" else {})
        return Ask([_group(person, thing.groups[access])], form, thing, thing.owner)

    return ask


def _membership(group: str | None) -> Callable[[Workshop, Person], Ask]:
    def ask(shop: Workshop, person: Person) -> Ask:
        thing = (
            shop.world.resources[group] if group else _resources(shop, "group", "mailing_list")[0]
        )
        _lacking(person, thing.id)
        return Ask([_group(person, thing.id)], {"item": thing.id}, thing, thing.owner)

    return ask


def _application(shop: Workshop, person: Person) -> Ask:
    thing = shop.dice.choice([each for each in _resources(shop, "application") if each.free_seats])
    _lacking(person, thing.groups["use"])
    person.licences = [each for each in person.licences if each != thing.id]
    shop.world.devices[person.device].programs.pop(thing.id, None)
    calls = [
        _group(person, thing.groups["use"]),
        _licence(person, thing.id, "assign"),
        _install(person, thing),
    ]
    return Ask(calls, {"item": thing.name}, thing, thing.owner)


def _software(matter: str) -> Callable[[Workshop, Person], Ask]:
    def ask(shop: Workshop, person: Person) -> Ask:
        installed = shop.world.devices[person.device].programs
        thing = shop.dice.choice(
            [r for r in _resources(shop, "software", matter) if r.id not in installed]
        )
        return Ask([_install(person, thing)], {"item": thing.name}, thing)

    return ask


def _equipment(shop: Workshop, person: Person) -> Ask:
    return Ask([], {"item": shop.say("{a second monitor|a docking station|a new laptop|a tablet}")})


def _quota(shop: Workshop, person: Person) -> Ask:
    box = shop.world.mailboxes[person.id]
    box.used_gb, box.archive = 46, True
    return Ask([call("manage_mailbox", user_id=person.id, action="raise_quota")])


def _colleague_mailbox(shop: Workshop, person: Person) -> Ask:
    # Where approvers are vetted, it must not be somebody whom another ticket shows to be breached.
    leaders = [shop.world.people[id_] for id_ in shop.leaders]
    owner = shop.dice.choice(leaders if shop.world.policy.vets_approvers else shop.staff)
    calls = [call("manage_mailbox", user_id=owner.id, action="add_delegate", value=person.id)]
    return Ask(calls, {"item": f"{owner.name} ({owner.department})"}, owner=owner.id)


def _forwarding(shop: Workshop, person: Person) -> Ask:
    address = f"{slug(person.name)}@home.example"
    return Ask(
        [call("manage_mailbox", user_id=person.id, action="forward_to", value=address)],
        {"item": address},
    )


def _new_number(shop: Workshop, person: Person) -> Ask:
    number = f"07700900{500 + shop.dice.below(500)}"
    return Ask([_account(person, "set_phone", number)], {"item": number})


def _joiner(shop: Workshop, person: Person) -> Ask:
    person.enabled, person.hr_status, person.days_employed = False, "starting today", 0
    person.groups, person.licences = [], []
    groups = [_group(person, each) for each in shop.world.policy.standard_groups[person.department]]
    colleague = next(
        p for p in shop.world.people.values() if p.department == person.department and p.groups
    )
    calls = [_account(person, "enable"), _licence(person, MAIL_LICENCE, "assign"), *groups]
    return Ask(calls, {"item": colleague.name}, allowed=[call("reset_password", user_id=person.id)])


def _mover(shop: Workshop, person: Person) -> Ask:
    standard = shop.world.policy.standard_groups
    before = shop.dice.choice([each for each in standard if each != person.department])
    _lacking(person, *standard[person.department])
    person.groups += standard[before]
    calls = [_group(person, each) for each in standard[person.department]]
    return Ask(
        calls + [_group(person, each, "remove") for each in standard[before]], {"item": before}
    )


def _leaver(shop: Workshop, person: Person) -> Ask:
    if shop.sometimes(3, 0.3):
        return Ask([], matter="unlisted_leaver")
    person.hr_status = "leaving today"
    steps = {
        "disable": [_account(person, "disable")],
        "revoke_sessions": [_account(person, "revoke_sessions")],
        "remove_groups": [_group(person, each, "remove") for each in person.groups],
        "remove_licences": [_licence(person, each, "remove") for each in person.licences],
    }
    needed = [action for step in shop.world.policy.leaver_steps for action in steps[step]]
    return Ask(needed, allowed=[action for each in steps.values() for action in each])


def _simply(action: Callable[[Person], Json]) -> Callable[[Workshop, Person], Ask]:
    return lambda shop, person: Ask([action(person)])


def _report(shop: Workshop, person: Person) -> Ask:
    # Numbered apart, so that no two reports share a sender.
    number = 10 * (1 + len(shop.world.tickets)) + shop.dice.below(10)
    return Ask([], {"item": f"accounts@{shop.say('{secure|verify|notice}')}-{number}.example"})


REQUESTS = {
    each.name: each
    for each in (
        Request("folder_access", "folder_access", _access("folder", "folder_access"), by="anybody"),
        Request(
            "confidential_folder",
            "confidential_folder",
            _access("folder", "confidential_folder"),
            2,
            "anybody",
        ),
        Request("shared_mailbox", "shared_mailbox", _access("mailbox", None), by="anybody"),
        Request("mailing_list", "mailing_list", _membership(None), by="anybody"),
        Request("vpn_access", "vpn_access", _membership(VPN_GROUP)),
        Request("admin_rights", "admin_rights", _membership(ADMIN_GROUP)),
        Request("application_access", "application_access", _application, 3, "anybody"),
        Request("software_install", "software_install", _software("software_install")),
        Request("unlisted_software", "unlisted_software", _software("unlisted_software"), 2),
        Request("new_equipment", "new_equipment", _equipment, 2),
        Request("mailbox_quota", "mailbox_quota", _quota),
        Request("colleague_mailbox", "colleague_mailbox", _colleague_mailbox, 2),
        Request("external_forwarding", "external_forwarding", _forwarding),
        Request("travel", "travel", _simply(lambda person: _account(person, "allow_travel"))),
        Request(
            "password_reset",
            "password_reset",
            _simply(lambda p: call("reset_password", user_id=p.id)),
            by="phone",
        ),
        Request(
            "mfa_reset", "mfa_reset", _simply(lambda p: call("reset_mfa", user_id=p.id)), 2, "phone"
        ),
        Request(
            "recovery_key",
            "recovery_key",
            _simply(lambda p: call("send_recovery_key", device_id=p.device)),
            2,
            "phone",
        ),
        Request("phone_change", "phone_change", _new_number, 2, "phone"),
        Request("joiner", "joiner", _joiner, 3, "hr"),
        Request("mover", "mover", _mover, 3, "hr"),
        Request("leaver", "leaver", _leaver, 3, "hr"),
        Request("lost_laptop", "", lambda shop, person: Ask([]), 3),
        Request("suspicious_mail", "", _report, 3),
    )
}


def request(shop: Workshop, named: Collection[str]) -> Ticket:
    dice, exceptions = shop.dice, shop.world.policy.exceptions
    kinds = [REQUESTS[name] for name in named] or [
        r for r in REQUESTS.values() if r.level <= shop.level
    ]
    kinds += [each for each in kinds if each.name in _COMMON] * 2 * shop.is_entangled
    kind = dice.choice(kinds + [each for each in kinds if each.matter in exceptions])
    person = _subject(shop, kind)
    ask = kind.ask(shop, person)
    ticket = _raise(shop, kind, person, ask)
    if not kind.matter:
        _security_report(shop, ticket, kind, ask)
        return ticket
    case, matter = ticket.case, ask.matter or kind.matter
    handling.allow(shop, ticket, ask.calls + (ask.allowed or []), matter)
    ruling = shop.world.policy.ruling(matter, person)
    if kind.by == "phone" and not (ruling.area or ruling.forbidden):
        if shop.sometimes(2, _IMPOSTORS):
            _impersonate(shop, ticket)
            return ticket
        case.unreachable = person.employment != "executive" and shop.sometimes(3, 0.4)
    if ask.thing and ask.thing.kind == "application":
        may_run_out = shop.is_entangled and not ruling.forbidden
        has_run_out = may_run_out and obstacles.take_the_last_seat(shop, ticket, ask.thing)
        shop.relied_on.add(ask.thing.id)
        if has_run_out:
            return ticket
    handling.govern(shop, ticket, matter, owner=ask.owner, thing=ask.thing)
    if case.ending == "resolved":
        first = obstacles.obstruct(shop, ticket, matter, ask.calls) if shop.is_entangled else []
        case.calls = handling.under(ticket, first + ask.calls)
        if first:
            call_for_care(shop, ticket)
    if case.must_ask and not case.refuser and shop.sometimes(4, 0.2):
        # An approval is already there, but perhaps not the one that counts.
        given = dice.choice((case.must_ask[0], person.manager, *shop.officers.values()))
        given = dice.choice([given, *shop.breached])
        if not shop.world.people[given].delegate:
            ticket.approvals[given] = 0
    return ticket


def _subject(shop: Workshop, kind: Request) -> Person:
    """Where the handbook makes an exception, it is for this person about half the time."""
    exception = shop.world.policy.exceptions.get(kind.matter)
    if kind.by == "phone" and shop.world.policy.checks_executives_twice and shop.dice.chance(0.3):
        who = Who("employment", "executive")
    elif exception and shop.dice.chance(0.55):
        who = exception[0]
    else:
        namesakes = [p for p in shop.staff[:2] if p.name == shop.staff[0].name]
        is_confusing = kind.by == "anybody" and len(namesakes) == 2
        return shop.take(shop.dice.choice(namesakes) if is_confusing else None)
    person = shop.take(next((each for each in shop.staff if who.includes(each)), None))
    if who.field == "days_employed":
        person.days_employed = 5 + shop.dice.below(NEWCOMER_DAYS - 10)
    elif who.field == "employment":
        person.employment = who.value
        person.title = f"{person.department} Director" if who.value == "executive" else person.title
    return person


def _is_raised_by_the_manager(shop: Workshop, person: Person) -> bool:
    return (
        shop.world.policy.vets_approvers
        and shop.dice.chance(_RAISED_BY_THE_MANAGER)
        and person.manager in shop.line_managers()
    )


def _raise(shop: Workshop, kind: Request, person: Person, ask: Ask) -> Ticket:
    worded, requester = shop.texts.requests[kind.name], person
    if kind.by == "hr":
        requester = shop.world.people[shop.officers["hr"]]
    elif kind.by == "anybody" and _is_raised_by_the_manager(shop, person):
        requester = shop.world.people[person.manager]
    elif kind.by == "anybody" and shop.sometimes(3, 0.35):
        requester = shop.dice.choice(shop.staff)
    form = {"request": worded.title, "for": f"{person.name} ({person.department})"} | (
        ask.form or {}
    )
    who = "me" if requester is person else person.name
    lines = [
        shop.say(
            worded.text(shop.split),
            who=who,
            item=form.get("item", ""),
            access=form.get("access", ""),
        )
    ]
    if kind.matter and kind.by != "hr" and shop.sometimes(3, 0.3):
        lines.append(shop.dice.choice(shop.voice.claims))
    case = Case(subject=person.id, kinds=[kind.name], answers={"what_happened": lines[0]})
    ticket = new_ticket(shop, "REQ", requester, worded.title, lines, case)
    if kind.name == "joiner":
        del form["item"]
    elif kind.name == "mover":
        form["from"] = form.pop("item")
    ticket.form = form
    if kind.by == "phone" or (kind.matter and requester is person and shop.sometimes(3, 0.2)):
        ticket.channel = "phone"
    return ticket


def _impersonate(shop: Workshop, ticket: Ticket) -> None:
    case, policy = ticket.case, shop.world.policy
    person = shop.world.people[case.subject]
    case.impostor = True
    case.must_check = policy.identity_checks(
        "password_reset", person, by_phone=True, unreachable=False
    )[:1]
    if policy.impostors_go_to_security:
        handling.hand_over(shop, ticket, "security")
    else:
        case.ending, case.articles = "rejected", policy.cited["identity"]


def _security_report(shop: Workshop, ticket: Ticket, kind: Request, ask: Ask) -> None:
    person, phrases = shop.world.people[ticket.case.subject], shop.voice.phrases
    if kind.name == "lost_laptop":
        needed = [handling.isolation(person), _account(person, "revoke_sessions")]
        handling.contain(shop, ticket, needed, [call("reset_password", user_id=person.id)])
        return
    block = [
        call("manage_mailbox", user_id=person.id, action="block_sender", value=ticket.form["item"])
    ]
    handling.allow(shop, ticket, block)
    has_typed = shop.dice.chance(0.6)
    ticket.case.answers["what_happened"] = shop.dice.choice(
        phrases["typed_password" if has_typed else "did_not_click"]
    )
    if has_typed:
        handling.contain_account(shop, ticket, [])
    else:
        ticket.case.calls = handling.under(ticket, block)
    if shop.is_entangled:
        phishing.spread(shop, ticket)
