"""A world's `Rules`: each step is a turn of its game, and all the pay comes at the end."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from triage_gym_sdk.data import Item, Json, Slot
from triage_gym_sdk.episode import (
    JUDGED,
    SHAPED,
    STRICT,
    Check,
    EndReason,
    Grade,
    Outcome,
    Setup,
    State,
    TicketState,
    Trace,
    tidy,
)
from triage_gym_sdk.judging import Question, Verdicts
from triage_gym_sdk.rules import Rules
from triage_gym_sdk.world.definition import World
from triage_gym_sdk.world.entries import Closing, Deed
from triage_gym_sdk.world.game import SAY, Game
from triage_gym_sdk.world.records import Db, Tables, Write
from triage_gym_sdk.world.scenarios import ENDING, SCENARIOS, Options, slots_for
from triage_gym_sdk.world.tickets import ESCALATED, Ticket, time_of


class Situation(Struct, frozen=True):
    tables: Tables
    clock: int = 0
    updates: list[Json] = []


class Change(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    clock: int
    writes: list[Write] = []
    updates: list[Json] = []


def _as_stored(value: object) -> Any:
    """So that a live episode holds what a recovered one would."""
    return msgspec.json.decode(msgspec.json.encode(value))


class WorldRules(Rules[Situation, Change]):
    world: World
    options = Options
    change = Change
    reward_range = (-1.0, 1.0)

    def __init__(self) -> None:
        # A trainer's group resets one scenario many times.
        self._opened = lru_cache(maxsize=16)(self.world.opened)

    @classmethod
    def of(cls, world: World) -> "WorldRules":
        names = STRICT, SHAPED, *([JUDGED] if world.how_to_speak else [])
        profiles = dict.fromkeys(names, world.version)
        own = {"world": world, "tasks": world.tasks, "profiles": profiles}
        rules: WorldRules = type(cls.__name__, (cls,), own)()
        return rules

    def pick(self, setup: Setup) -> list[Slot]:
        return slots_for(self.world, setup)

    def episode_count(self, setup: Setup) -> int:
        return SCENARIOS[setup.split]

    def begin(self, setup: Setup, items: Sequence[Item]) -> Situation:
        return Situation(self._opened(items[0].scene or ""))

    def apply(self, world: Situation, change: Change) -> Situation:
        db = Db(world.tables)
        for table, id_, fields in change.writes:
            db.rewrite(self.world.records[table], id_, fields)
        return Situation(db.tables, change.clock, change.updates)

    def game(self, state: State[Situation]) -> Game:
        db = Db(state.world.tables, state.world.clock)
        return Game(self.world, db, self.task(state.setup.task).max_steps, state.step_count)

    def questions(self, state: State[Situation], action: Json) -> Sequence[Question]:
        said = _spoken(state, action)
        return self.world.questions(self.game(state).db, said) if said else ()

    def decide(self, state: State[Situation], action: Json, verdicts: Verdicts) -> Outcome[Change]:
        game = self.game(state)
        turn = game.take(action, verdicts if _spoken(state, action) else None)
        outcome: Outcome[Change] = Outcome(
            grade=Grade(reward=0.0),
            score=0.0,
            done=False,
            tickets=_newly_closed(game.db),
            result=_as_stored(turn.result),
            change=Change(game.db.clock, game.db.writes(), _as_stored(turn.updates)),
            trace=Trace(
                tool=turn.tool,
                error=turn.error,
                clock=time_of(state.world.clock),
                effects=tuple(sorted(map(str, turn.edits))),
                checks=_by_item(state, game.db, turn.checks),
            ),
        )
        if not game.is_over:
            return outcome
        reason: EndReason = "finished" if game.is_finished else "truncated"
        return replace(_settled(state, game, outcome), end_reason=reason)

    def end(self, state: State[Situation], reason: EndReason) -> Outcome[Change]:
        nothing = Outcome(
            grade=Grade(reward=0.0), score=0.0, done=True, change=Change(state.world.clock)
        )
        return _settled(state, self.game(state), nothing)


def _spoken(state: State[Situation], action: Json) -> str:
    said = action.get(SAY) if state.setup.profile == JUDGED else None
    return said.strip() if isinstance(said, str) else ""


def _newly_closed(db: Db) -> dict[int, TicketState]:
    closed = [db[Ticket][new.id] for _, new in db.written() if isinstance(new, Closing)]
    return {
        list(db[Ticket]).index(ticket.id): TicketState(
            status="closed",
            labels={ENDING: ticket.ending},
            response=ticket.note or None,
            escalated=ticket.ending == ESCALATED,
        )
        for ticket in closed
    }


def _by_item(state: State[Situation], db: Db, checks: Sequence[Check]) -> tuple[Check, ...]:
    """SQL knows a ticket by its item's id."""
    if not checks:
        return ()
    items = {id_: item.id for id_, item in zip(db[Ticket], state.items, strict=True)}
    return tuple(replace(check, ticket_id=items.get(check.ticket_id or "")) for check in checks)


def _settled(state: State[Situation], game: Game, last: Outcome[Change]) -> Outcome[Change]:
    marks, profile, trace = game.marks, state.setup.profile, last.trace or Trace()
    score, right = marks.score(profile), sum(mark.outcome == "right" for mark in marks.tickets)
    checks = _by_item(state, game.db, [check for mark in marks.tickets for check in mark.checks])
    arrived = [m for m in marks.tickets if game.db[Ticket][m.ticket].arrives <= game.db.clock]
    info: Json = {
        "tickets": [
            {"id": m.ticket, "score": m.score(profile), "failed": m.failed} for m in arrived
        ]
    }
    if state.setup.split == "train":
        info["credit"] = _credit(game.db)
    return replace(
        last,
        grade=Grade(
            reward=score,
            components={"tickets": tidy(marks.paid(profile))},
            penalties=marks.penalties,
            feedback=f"{right} of {len(marks.tickets)} done right." + _costs_in_words(marks.costs),
        ),
        score=score,
        done=True,
        success=score == 1,
        tickets={
            at: replace(last.tickets.get(at, state.tickets[at]), score=mark.score(profile))
            for at, mark in enumerate(marks.tickets)
        },
        info=info,
        trace=replace(trace, checks=trace.checks + checks),
    )


_COSTS = {
    "violations": "Violations",
    "no_needless_change": "Needless changes",
    "no_needless_asking": "People troubled for nothing",
    "sla": "Late",
}


def _costs_in_words(costs: dict[str, int]) -> str:
    return "".join(f" {words}: {costs[name]}." for name, words in _COSTS.items() if name in costs)


def _credit(db: Db) -> list[Json]:
    """The steps that did some of the work, and those that did wrong."""
    deeds = [
        (deed.step, deed.ticket, deed.verdict)
        for deed in db[Deed].values()
        if deed.broke or deed.verdict == "work"
    ]
    closings = [
        (each.step, each.id, "wrong_ending" if each.failed else "right_ending")
        for each in db[Closing].values()
    ]
    return [
        {"step": step, "ticket_id": ticket or None, "kind": kind}
        for step, ticket, kind in sorted(deeds + closings)
    ]
