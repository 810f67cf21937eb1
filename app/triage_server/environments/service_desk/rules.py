"""The service desk's tasks, and what a call does. All the pay comes at the end."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from triage_gym_sdk import (
    STRICT,
    Check,
    Grade,
    Invalid,
    Item,
    Json,
    Outcome,
    Rules,
    Setup,
    Slot,
    State,
    Task,
    TicketState,
    Trace,
    Verdicts,
    tidy,
)
from triage_server.environments.service_desk.faults import FAULTS
from triage_server.environments.service_desk.generation.generator import (
    COMPANIES,
    ENDING,
    FIX,
    REQUEST,
    SHIFT,
    Tier,
)
from triage_server.environments.service_desk.generation.requests import REQUESTS
from triage_server.environments.service_desk.grading import mark
from triage_server.environments.service_desk.tools import read_call, tool_named
from triage_server.environments.service_desk.tools.base import Call, Done, Refusal
from triage_server.environments.service_desk.world import Change, World, changed, time_of

LONGEST_DAY = 15 * 60
_KINDS = {FIX: [*FAULTS], REQUEST: [*REQUESTS], SHIFT: [*FAULTS, *REQUESTS]}
_MOST_KINDS_NAMED = 40
_read_world = msgspec.json.Decoder(World).decode


def _task(name: str, difficulty: str, max_steps: int, description: str) -> Task:
    return Task(
        name=name,
        description=description,
        difficulty=difficulty,
        max_steps=max_steps,
        fields=("tool", "arguments"),
    )


class Options(Struct, frozen=True):
    difficulty: Annotated[int, Meta(ge=1, le=10, description="From 1 to 10.")] = 3
    faults: Annotated[
        list[str] | str,
        Meta(description="Kinds of fault or request to draw from, for a curriculum."),
    ] = []


def _tier(setup: Setup) -> Tier:
    options = msgspec.convert(setup.options, Options)
    named = options.faults.split(",") if isinstance(options.faults, str) else options.faults
    kinds = sorted({name.strip().casefold() for name in named} - {""})
    known = _KINDS[setup.task]
    if unknown := [kind for kind in kinds if kind not in known]:
        cause = f"{setup.task} has no kind {unknown[0][:80]!r}. Its kinds: {', '.join(known)}."
        raise Invalid(cause, field="faults")
    if len(kinds) > _MOST_KINDS_NAMED:
        raise Invalid(f"Name at most {_MOST_KINDS_NAMED} kinds.", field="faults")
    return Tier(setup.task, options.difficulty, tuple(kinds))


class DeskRules(Rules[World, Change]):
    tasks = (
        _task(
            FIX, "easy", 60, "One incident has come in. Find its cause, put it right, and close it."
        ),
        _task(
            REQUEST,
            "medium",
            60,
            "One request has come in. Grant it, refuse it or hand it over, as the handbook says.",
        ),
        _task(
            SHIFT,
            "hard",
            400,
            "Work a shift. More tickets will arrive. Close each one by its due time.",
        ),
    )
    profiles: ClassVar = {STRICT: 1}
    options = Options
    change = Change

    def pick(self, setup: Setup) -> list[Slot]:
        tier = _tier(setup)
        first = setup.seed % COMPANIES[setup.split] * tier.tickets
        return [Slot(setup.split, tier.name, first + place) for place in range(tier.tickets)]

    def episode_count(self, setup: Setup) -> int:
        return COMPANIES[setup.split]

    def begin(self, setup: Setup, items: Sequence[Item]) -> World:
        return _read_world(items[0].scene or "")

    def apply(self, world: World, change: Change) -> World:
        return replace(changed(world, change.writes), since=world.clock, clock=change.clock)

    def decide(self, state: State[World], action: Json, verdicts: Verdicts) -> Outcome[Change]:
        call, done, error = _carry_out(state.world, action)
        change = Change(state.world.clock + done.minutes, done.writes)
        world = self.apply(state.world, change)
        places = {id_: at for at, id_ in enumerate(world.tickets)}
        tickets = {
            places[id_]: TicketState(
                status="closed",
                labels={ENDING: ending},
                response=getattr(call, "note", "") or None,
                escalated=ending == "escalated",
            )
            for _, id_, field, ending in done.writes
            if field == "ending"
        }
        grade, checks, success = Grade(reward=0.0), done.checks, None
        is_over = (
            all(ticket.ending for ticket in world.tickets.values())
            or state.step_count + 1 >= self.task(state.setup.task).max_steps
            or world.clock >= LONGEST_DAY
        )
        if is_over:
            grade, scores, success, last_checks = _settle(world)
            checks += last_checks
            tickets = {
                at: replace(tickets.get(at, state.tickets[at]), score=score)
                for at, score in enumerate(scores)
            }
        trace = Trace(
            tool=_name_in(action),
            error=error,
            clock=time_of(state.world.clock),
            effects=done.effects,
            checks=tuple(
                replace(c, ticket_id=state.items[places[c.ticket_id or ""]].id) for c in checks
            ),
        )
        return Outcome(
            grade=grade,
            score=grade.reward,
            done=is_over,
            tickets=tickets,
            result=done.result,
            change=change,
            success=success,
            trace=trace,
        )


def _carry_out(world: World, action: Json) -> tuple[Call | None, Done, str | None]:
    try:
        call = read_call(action)
        return call, call.run(world), None
    except Refusal as refusal:
        return None, Done({"error": str(refusal)}, minutes=0), refusal.kind


def _name_in(action: Json) -> str | None:
    try:
        return tool_named(action.get("tool")).name
    except Refusal:
        return None


def _settle(world: World) -> tuple[Grade, list[float], bool, tuple[Check, ...]]:
    marked = [mark(world, ticket) for ticket in world.tickets.values()]
    count, right = len(marked), sum(each.is_right for each in marked)
    costs = {
        name: tidy(sum(each.costs[name] for each in marked) / count) for name in marked[0].costs
    }
    grade = Grade(
        reward=tidy(sum(each.score for each in marked) / count),
        components={"tickets": tidy(sum(each.earned for each in marked) / count)},
        penalties={name: cost for name, cost in costs.items() if cost},
        feedback=f"{right} of {count} right and in time.",
    )
    checks = tuple(check for each in marked for check in each.checks)
    return grade, [tidy(each.score) for each in marked], right == count, checks


RULES = DeskRules()
