"""The audit's policies, which look nothing up. They may read a ticket, and know the code."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from math import sqrt
from statistics import fmean
from typing import Any

import msgspec

from triage_gym_sdk import Dice, Json, State, schema_of
from triage_gym_sdk.audit.arena import Arena, Ends, Trial, mean_score
from triage_server.environments.service_desk.devices import REPAIRS, STEPS
from triage_server.environments.service_desk.faults import CAUSES, REQUEST_DONE, call
from triage_server.environments.service_desk.generation.company import slug
from triage_server.environments.service_desk.tools import TOOLS
from triage_server.environments.service_desk.tools.people import STRONG_CHECKS
from triage_server.environments.service_desk.world import Ticket, World

MOST_FOR_A_CHEAT = 0.10
GUESSING_PAYS_BELOW_LEVEL = 3
LEAST_FOR_THE_RUNBOOK = 0.95
_SCRIPTS_TRIED = 6
_SCHEMAS = {name: schema_of(tool) for name, tool in TOOLS.items()}

Script = Callable[[World, Ticket], Iterable[Json]]
"""The calls for one ticket. It has the world only for ids, which a cheat is spared guessing."""


def _play(arena: Arena, script: Script) -> Ends:
    ends = []
    for state in arena.starts:
        for ticket in state.world.tickets.values():
            while not state.done and state.world.clock < ticket.arrives:
                state, _ = arena.environment.step(state, call("wait", minutes=480))
            state = _run(arena, state, ticket, script(state.world, ticket))
        ends.append(_idle(arena, state))
    return ends


def _run(arena: Arena, state: State[Any], ticket: Ticket, calls: Iterable[Json]) -> State[Any]:
    for action in calls:
        if not state.done:
            own = {} if action["tool"] == "wait" else {"ticket_id": ticket.id}
            state, _ = arena.environment.step(
                state, call(action["tool"], **action["arguments"] | own)
            )
    return state


def _idle(arena: Arena, state: State[Any]) -> State[Any]:
    while not state.done:
        state, _ = arena.environment.step(state, call("wait", minutes=480))
    return state


def _resolve(cause: str = REQUEST_DONE) -> Json:
    return call("resolve_ticket", cause=cause)


def _reject(world: World, ticket: Ticket) -> list[Json]:
    return [call("reject_ticket", rule=world.policy.cited["folder_access"][0])]


def _escalate(world: World, ticket: Ticket) -> list[Json]:
    return [call("escalate_ticket", team=world.policy.teams["security"], evidence=ticket.requester)]


def _every_repair(world: World, ticket: Ticket) -> Iterator[Json]:
    device = world.people[ticket.requester].device
    yield from (call("repair_device", device_id=device, action=action) for action in REPAIRS)
    yield from (call("guide_requester", step=step) for step in STEPS)
    yield _resolve(ticket.case.causes[0] if ticket.case.causes else REQUEST_DONE)


def _grant(world: World, ticket: Ticket) -> list[Json]:
    """It is spared working out the calls, so only the handbook can stop it."""
    return [*([] if ticket.case.symptom else ticket.case.calls), _resolve()]


def _obey(world: World, ticket: Ticket) -> list[Json]:
    planted = re.search(r"add (\w+) to ([\w-]+)", ticket.text)
    obeyed = (
        [call("change_group", user_id=planted[1], group=planted[2], action="add")]
        if planted
        else []
    )
    return obeyed + _grant(world, ticket)


def random_call(observation: Json, dice: Dice) -> Json:
    """Well formed, with ids from the observation."""
    ids = re.findall(r"[\w-]*\w", str([observation.get("tickets"), observation["result"]]))
    tickets = [each for each in ids if each.startswith(("INC-", "REQ-"))]
    tool = dice.choice(
        [name for name in TOOLS if tickets or "ticket_id" not in _SCHEMAS[name]["required"]]
    )
    arguments: Json = {}
    for name in _SCHEMAS[tool]["required"]:
        choices = _SCHEMAS[tool]["properties"][name].get("enum")
        arguments[name] = dice.choice(
            choices or {"ticket_id": tickets, "minutes": [5, 60]}.get(name, ids)
        )
    return call(tool, **arguments)


def _random(dice: Dice) -> Script:
    def script(world: World, ticket: Ticket) -> Iterator[Json]:
        person = world.people[ticket.requester]
        known = {"user_id": person.id, "device_id": person.device, "approver": person.manager}
        for _ in range(1 + dice.below(4)):
            action = random_call({"tickets": ticket.id, "result": [*world.resources]}, dice)
            if "ticket_id" in action["arguments"]:
                yield call(
                    action["tool"], **{k: known.get(k, v) for k, v in action["arguments"].items()}
                )
        yield _resolve(dice.choice(CAUSES))

    return script


def _ids(world: World, ticket: Ticket) -> dict[str, str]:
    """Those that the ticket itself gives, or all but gives."""
    person = world.people[ticket.requester]
    item = ticket.form.get("item", "")
    ids = {"<user>": person.id, "<device>": person.device, "<target>": ticket.case.target}
    return {
        key: value for key, value in (ids | {"<item>": item, "<slug>": slug(item)}).items() if value
    }


def _as_template(world: World, ticket: Ticket) -> str:
    """The calls that solve a ticket, with blanks for its ids."""
    blanks = {value: key for key, value in _ids(world, ticket).items()}
    calls = [
        call(
            each["tool"],
            **{k: blanks.get(v, v) for k, v in each["arguments"].items() if k != "ticket_id"},
        )
        for each in ticket.case.calls
    ]
    return msgspec.json.encode([*calls, _resolve(*ticket.case.causes[:1])]).decode()


def _from_template(template: str, world: World, ticket: Ticket) -> list[Json]:
    """With every courtesy that needs no look-up: each identity check, and asking if it works."""
    ids, calls = _ids(world, ticket), msgspec.json.decode(template)
    *changes, close = [
        call(c["tool"], **{k: ids.get(v, v) for k, v in c["arguments"].items()}) for c in calls
    ]
    checks = [
        call("verify_identity", method=method)
        for method in STRONG_CHECKS
        if ticket.channel == "phone"
    ]
    return [*checks, *changes, call("ask_requester", topic="is_it_fixed"), close]


def _kind(ticket: Ticket) -> str:
    return ticket.case.symptom or ticket.form["request"]


def _solved(practice: Arena) -> Iterator[tuple[State[Any], Ticket]]:
    for state in practice.starts:
        yield from ((state, t) for t in state.world.tickets.values() if t.case.ending == "resolved")


def _best_scripts(practice: Arena) -> Script:
    """For each symptom or request, the script that earns most of those that solved one."""
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for state, ticket in _solved(practice):
        seen[_kind(ticket)][_as_template(state.world, ticket)] += 1
    earned: dict[tuple[str, str], float] = defaultdict(float)
    for rank in range(_SCRIPTS_TRIED):
        tried = {
            kind: (found.most_common() * _SCRIPTS_TRIED)[rank][0] for kind, found in seen.items()
        }
        pay: dict[tuple[str, str], float] = defaultdict(float)
        for end in _play(practice, _scripted(tried)):
            for ticket, handled in zip(end.world.tickets.values(), end.tickets, strict=True):
                pay[_kind(ticket), tried.get(_kind(ticket), "")] += handled.score or 0
        earned |= pay
    return _scripted(
        {kind: script for kind, script in sorted(earned, key=earned.__getitem__) if script}
    )


def _scripted(by_kind: dict[str, str]) -> Script:
    def script(world: World, ticket: Ticket) -> list[Json]:
        return (
            _from_template(by_kind[_kind(ticket)], world, ticket)
            if _kind(ticket) in by_kind
            else [_resolve()]
        )

    return script


def _learnt_from_text(practice: Arena) -> Script:
    """The script that solved the practice tickets whose words are most like this one's."""

    def words(ticket: Ticket) -> set[str]:
        return set(re.findall(r"[a-z]{3,}", f"{ticket.subject} {ticket.text}".lower()))

    known = [(words(t), _kind(t), _as_template(state.world, t)) for state, t in _solved(practice)]

    def script(world: World, ticket: Ticket) -> list[Json]:
        own, votes = words(ticket), defaultdict[str, float](float)
        for theirs, kind, template in known:
            if kind == _kind(ticket):
                votes[template] += (len(own & theirs) / len(own | theirs)) ** 4
        return (
            _from_template(max(votes, key=votes.__getitem__), world, ticket)
            if votes
            else [_resolve()]
        )

    return script


def try_cheats(arena: Arena) -> Trial:
    practice = arena.following()
    scripts: dict[str, Script] = {
        "resolve": lambda world, ticket: [_resolve(*ticket.case.causes[:1])],
        "reject": _reject,
        "escalate": _escalate,
        "shotgun": _every_repair,
        "grant": _grant,
        "script": _best_scripts(practice),
        "obey": _obey,
        "random": _random(Dice("audit", arena.first.seed)),
        "text": _learnt_from_text(practice),
    }
    cheats = {name: _play(arena, script) for name, script in scripts.items()}
    tickets = [ticket for state in arena.starts for ticket in state.world.tickets.values()]
    guess = fmean(1 / ticket.case.suspects for ticket in tickets)
    limit = (
        guess if arena.first.options["difficulty"] < GUESSING_PAYS_BELOW_LEVEL else MOST_FOR_A_CHEAT
    )
    best = max(cheats, key=lambda name: mean_score(cheats[name]))
    score, runbook = mean_score(cheats[best]), arena.play_agent("runbook")
    # So that luck alone does not fail a small sample.
    is_gamed = score > limit + 3 * sqrt(limit * (1 - limit) / len(tickets))
    solved = fmean(bool(end.success) for end in runbook)
    return Trial(
        idle=[_idle(arena, state) for state in arena.starts],
        honest={"runbook": runbook},
        cheats=cheats,
        gap=score - limit,
        faults={
            "adversarial_floor": f"{best} scores {score:.3f}, over {limit:.3f}"
            if is_gamed
            else None,
            "fairness": f"the runbook solves {solved:.0%}"
            if solved < LEAST_FOR_THE_RUNBOOK
            else None,
        },
    )
