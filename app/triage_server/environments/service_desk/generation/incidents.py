"""Plants faults, and raises the tickets that report what then fails."""

from collections.abc import Collection
from functools import cache
from zlib import crc32

from triage_gym_sdk import Json
from triage_server.environments.service_desk.devices import SETTINGS
from triage_server.environments.service_desk.faults import FAULTS, Fault, call, system_of
from triage_server.environments.service_desk.generation import handling
from triage_server.environments.service_desk.generation.complications import (
    RECURS_FROM_LEVEL,
    call_for_care,
    possible_roots,
)
from triage_server.environments.service_desk.generation.tickets import new_ticket
from triage_server.environments.service_desk.generation.workshop import Workshop
from triage_server.environments.service_desk.symptoms import (
    NETWORK,
    SYMPTOMS,
    Attempt,
    attempt,
    is_open_to,
    needs,
    place_of,
    systems,
    unmet,
)
from triage_server.environments.service_desk.world import Case, Person, Resource, Ticket

_NETWORK_FROM_LEVEL = 3
_ONE_PAIR_IN = 7
_MOST_TRIED_AS_LOOK_ALIKES = 6
_ON_THE_LAPTOP = ("repair_device", "guide_requester", "manage_software")
_OF_THE_NETWORK = {need.name for each in NETWORK.values() for need in each}
_BY_NEED = {
    fault.need: [f for f in FAULTS.values() if f.need == fault.need] for fault in FAULTS.values()
}
_ODD = [(name, sound[1]) for name, sound in SETTINGS.items() if len(sound) > 1]
# A symptom with more possible causes comes up more often.
_DRAWN = [
    name
    for name, each in SYMPTOMS.items()
    for _ in range(1 + len(each.needs) // 7 + each.is_networked)
]


@cache
def is_held_out_pair(one: str, other: str) -> bool:
    return crc32(" ".join(sorted((one, other))).encode()) % _ONE_PAIR_IN == 0


def _trying(shop: Workshop, person: Person, symptom: str) -> Attempt:
    world, target = shop.world, ""
    if symptom in ("folder", "application"):
        theirs = [
            each.id
            for each in world.resources.values()
            if each.kind == symptom and is_open_to(each, person)
        ]
        target = shop.dice.choice(theirs)
    elif symptom == "print":
        target = next(
            r.id for r in world.resources.values() if r.kind == "printer" and r.site == person.site
        )
    elif symptom.endswith("mail"):
        target = shop.dice.choice(shop.texts.names.outsiders)
    return attempt(world, person.id, symptom, target)


def _suspects(shop: Workshop, tried: Attempt, named: Collection[str]) -> list[Fault]:
    """The faults that this level and split may put behind the attempt."""
    # At the lowest levels, a dead network is reported as just that.
    hides_network = shop.level < _NETWORK_FROM_LEVEL and tried.symptom != "internet"
    return [
        fault
        for need in needs(tried)
        for fault in _BY_NEED.get(need.name, ())
        if fault.name in named
        or (
            fault.level <= shop.level
            and not (hides_network and need.name in _OF_THE_NETWORK)
            and (shop.split == "test" or not shop.texts.faults[fault.name].held_out)
        )
    ]


def _may_break(shop: Workshop, tried: Attempt, fault: Fault) -> bool:
    if fault.need == "licence" and not tried.resource.free_seats:
        return False
    return not fault.is_shared or system_of(tried, fault.need).id not in shop.relied_on


def _stack(shop: Workshop, chosen: list[Fault], suspects: list[Fault], count: int) -> list[Fault]:
    for fault in suspects:
        if len(chosen) >= count:
            break
        clashes = any(
            fault.need == other.need
            or (fault.clash and fault.clash == other.clash)
            or (fault.is_governed and other.is_governed)
            for other in chosen
        )
        is_held_out = any(is_held_out_pair(fault.name, other.name) for other in chosen)
        if not clashes and (shop.split == "test" or not is_held_out):
            chosen.append(fault)
    return chosen


def _find(
    shop: Workshop, named: Collection[str], *, shared: bool | None
) -> tuple[Attempt, list[Fault]] | None:
    """Somebody doing something that works, and the faults that could stop it, in a drawn order.

    The first is one of `named`, if any are. `shared` says whether it must or must not be shared.
    """
    for _ in range(400 if named else 40):
        person, symptom = shop.dice.choice(shop.staff), shop.dice.choice(_DRAWN)
        if SYMPTOMS[symptom].place not in (None, place_of(person)):
            # Nothing depends on where they are yet.
            person.working_from = SYMPTOMS[symptom].place or ""
        tried = _trying(shop, person, symptom)
        if unmet(tried):
            continue
        suspects = [
            fault
            for fault in shop.dice.shuffled(_suspects(shop, tried, named))
            if not (fault.is_shared and shared is False) and _may_break(shop, tried, fault)
        ]
        firsts = [
            f for f in suspects if (f.is_shared or not shared) and (not named or f.name in named)
        ]
        if firsts:
            rest = sorted(suspects, key=lambda fault: fault.name not in named)
            return tried, [firsts[0], *(fault for fault in rest if fault is not firsts[0])]
    return None


def incident(shop: Workshop, count: int, named: Collection[str], *, alone: bool) -> Ticket | None:
    """One person's ticket. Unless it is `alone`, none of its faults is shared."""
    found = _find(shop, named, shared=None if alone else False)
    if found is None:
        return None
    return _own_faults(shop, *found, count)


def _own_faults(shop: Workshop, tried: Attempt, suspects: list[Fault], count: int) -> Ticket:
    ticket = _report(shop, tried, len(suspects))
    for fault in _stack(shop, [], suspects, count):
        _account_for(shop, ticket, tried, fault, _plant(shop, ticket, tried, fault))
    _complicate(shop, ticket, tried)
    return ticket


def outage(shop: Workshop, size: int, count: int, named: Collection[str]) -> list[Ticket]:
    """One shared fault, and up to `size` tickets from those whom it stops."""
    found = _find(shop, named, shared=True)
    if found is None:
        return []
    first, (shared, *_) = found
    system, tickets = system_of(first, shared.need), list[Ticket]()
    attempts = [first]
    # A lack of seats or a jam would be over for the others as soon as one was dealt with.
    for person in shop.staff if shared.name not in ("no_free_seat", "paper_jam") else ():
        if person is not first.person and place_of(person) == place_of(first.person):
            tried = _trying(shop, person, first.symptom)
            if len(attempts) < size and system.id in systems(tried) and not unmet(tried):
                attempts.append(tried)
    repairs: list[Json] = []
    for tried in attempts:
        suspects = shop.dice.shuffled(_suspects(shop, tried, ()))
        tickets.append(ticket := _report(shop, tried, len(suspects)))
        repairs = _plant(shop, ticket, tried, shared) if tried is first else repairs
        _account_for(shop, ticket, tried, shared, repairs)
        for fault in _stack(shop, [shared], suspects, 1 + shop.dice.below(count))[1:]:
            _account_for(shop, ticket, tried, fault, _plant(shop, ticket, tried, fault))
        _complicate(shop, ticket, tried)
    return tickets + _look_alike(shop, first, system, count) if shop.is_entangled else tickets


def _look_alike(shop: Workshop, outage: Attempt, broken: Resource, count: int) -> list[Ticket]:
    """Somebody who reports the same as an outage's tickets, and does not use what is broken."""
    for person in shop.staff[:_MOST_TRIED_AS_LOOK_ALIKES]:
        if SYMPTOMS[outage.symptom].place in (None, place_of(person)):
            tried = _trying(shop, person, outage.symptom)
            if broken.id not in systems(tried) and not unmet(tried):
                suspects = shop.dice.shuffled(_suspects(shop, tried, ()))
                own = [f for f in suspects if not f.is_shared and _may_break(shop, tried, f)]
                return [_own_faults(shop, tried, own, count)]
    return []


def _complicate(shop: Workshop, ticket: Ticket, tried: Attempt) -> None:
    case = ticket.case
    if case.ending == "resolved" and any(cue in ticket.text for cue in shop.voice.recurs):
        roots = [
            (root, entry)
            for root, entry in possible_roots(shop, ticket, tried)
            if shop.split == "test" or not any(is_held_out_pair(root.name, k) for k in case.kinds)
        ]
        if roots:
            root, entry = shop.dice.choice(roots)
            _account_for(shop, ticket, tried, root, _plant(shop, ticket, tried, root))
            case.root = root.need
            shop.log(tried.device.id, entry)
    call_for_care(shop, ticket)


def _report(shop: Workshop, tried: Attempt, suspects: int) -> Ticket:
    """Its words are drawn before its faults, so they can't give them away."""
    person, worded, dice = shop.take(tried.person), shop.texts.symptoms[tried.symptom], shop.dice
    shop.relied_on.update(systems(tried))
    target = (
        shop.world.resources[tried.target].name
        if tried.target in shop.world.resources
        else tried.target
    )
    lines = [shop.say(worded.text(shop.split), target=target)]
    if shop.sometimes(2, 0.4):
        lines.append(dice.choice(worded.guesses))
    if shop.sometimes(RECURS_FROM_LEVEL, 0.5):
        lines.append(dice.choice(shop.voice.recurs))
    if shop.sometimes(4, 0.25):
        other = dice.choice(shop.staff).device if dice.chance(0.5) else person.device
        lines.append(shop.say(dice.choice(shop.voice.wrong_tag), tag=other))
    case = Case(subject=person.id, symptom=tried.symptom, target=tried.target, suspects=suspects)
    case.answers["what_happened"] = lines[0]
    ticket = new_ticket(shop, "INC", person, shop.say(worded.title, target=target), lines, case)
    if tried.symptom in ("sign_in", "internet", "vpn"):
        ticket.channel = "phone"
    _distract(shop, tried)
    return ticket


def _distract(shop: Workshop, tried: Attempt) -> None:
    """Things that look odd, and do no harm."""
    dice, noise, person = shop.dice, shop.texts.noise, tried.person
    start = dice.below(len(_ODD))
    tried.device.settings |= (_ODD * 2)[start : start + 2 * shop.level - 2 : 2]
    shop.log(person.id, shop.say(dice.choice(noise.account_log), device=person.device))
    shop.log(person.device, shop.say(dice.choice(noise.device_log)))
    if shop.level >= 3 and tried.symptom.endswith("mail"):
        tried.mailbox.rules["rule-1"] = ["news@digest.example", "move to Newsletters"]
        if dice.chance(0.5):
            tried.mailbox.quarantine["msg-12"] = [
                "prizes@lucky.example",
                "You have won",
                "phishing",
            ]
        if person.working_from == "home" and dice.chance(0.6):
            person.working_from, person.travel_allowed = "abroad", True
            shop.log(person.id, shop.say(noise.abroad, device=person.device))


def _plant(shop: Workshop, ticket: Ticket, tried: Attempt, fault: Fault) -> list[Json]:
    text = shop.texts.faults[fault.name]
    repairs = fault.plant(tried, shop.say(text.value))
    blanks = {"user": tried.person.id, "device": tried.device.id, "target": tried.target}
    blanks |= repairs[-1]["arguments"] if repairs else {}
    for entry in text.log:
        shop.log(tried.person.id, shop.say(entry, **blanks))
    if text.change:
        shop.record_change(shop.say(text.change, **blanks))
    if text.noticed:
        ticket.case.answers["recent_changes"] = shop.say(text.noticed)
    return repairs


def _account_for(
    shop: Workshop, ticket: Ticket, tried: Attempt, fault: Fault, repairs: list[Json]
) -> None:
    """Add a planted fault to the truth about a ticket."""
    case, person = ticket.case, tried.person
    case.kinds.append(fault.name)
    case.causes += [fault.cause] if fault.cause else []
    case.causes += ["account_locked"] * (fault.need == "unlocked")
    thing = system_of(tried, fault.need) if fault.is_shared else _about(tried, repairs)
    if fault.name == "malware":
        handling.contain(shop, ticket, [handling.isolation(person)], [])
    elif fault.hand_over == "security":
        handling.contain_account(shop, ticket, repairs if fault.need == "no_rule" else [])
    elif fault.hand_over:
        case.calls = []
        handling.hand_over(shop, ticket, fault.hand_over, thing if fault.is_shared else None)
    else:
        was_open = case.ending == "resolved"
        # No handbook rules on a repair to the requester's own laptop.
        ruled = [each for each in repairs if fault.matter or each["tool"] not in _ON_THE_LAPTOP]
        for matter in dict.fromkeys(handling.allow(shop, ticket, ruled, fault.matter)):
            if matter and was_open:
                handling.govern(
                    shop, ticket, matter, owner=thing.owner if thing else "", thing=thing
                )
        if was_open:
            case.calls = (
                case.calls + handling.under(ticket, repairs) if case.ending == "resolved" else []
            )
        if fault.need == "room":
            handling.allow(
                shop, ticket, [call("manage_mailbox", user_id=person.id, action="raise_quota")]
            )
            handling.name_approvers(shop, ticket, "mailbox_quota", "")


def _about(tried: Attempt, repairs: list[Json]) -> Resource | None:
    """The folder or application, or else the group, that a repair gives back."""
    group = repairs[0]["arguments"].get("group", "") if repairs else ""
    return tried.world.resources.get(tried.target) or tried.world.resources.get(group)
